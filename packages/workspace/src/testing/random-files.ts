import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const NAMES = [
  ...["a", "b", "src", "with space", " lead", "trail ", 'say "hi"', "it's", "line\nbreak", "tab\there", "-rf"],
  ...["é", "日本語", "🎻", "__proto__", "constructor", "back\\slash", "*", ":colon", "a b", ".gitattributes", "cr\r"],
];

/** Files as a Map from path to `{ content, mode }`, and the same after some changes. The seed decides all. */
export function randomChange(seed) {
  let state = Math.imul(seed, 0x9e3779b1) || 1;
  const below = (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
  const pick = (items) => items[below(items.length)];
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const line = () => pick(["", "-- x", "++ y", "@@ -1 +1 @@", "diff --git a/a b/a", "spaces  ", `line ${below(1000)}`]);
  const lines = (ending) => some(30, line).join(ending) + pick([ending, ""]);
  const content = () =>
    pick([
      () => Buffer.from(lines("\n")),
      () => Buffer.from(lines("\r\n")),
      () => Buffer.from(`\ufeff${lines("\r")}`),
      () => Buffer.from(`caf\xe9\n${lines("\n")}`, "latin1"),
      () => Buffer.from([0, ...some(300, () => below(256))]),
      () => Buffer.from(`${"long enough to hide what follows\n".repeat(300)}\0\0${line()}`),
      () => Buffer.alloc(0),
    ])();
  const file = () =>
    below(6) === 0
      ? { content: Buffer.from(pick(["../outside", "/nowhere", ".", `to ${pick(NAMES)}`])), mode: "link" }
      : { content: content(), mode: pick([undefined, undefined, "executable"]) };
  const path = () => some(3, () => pick(NAMES)).join("/");
  const put = (files, at, value) => {
    for (const other of files.keys()) if (other.startsWith(`${at}/`) || at.startsWith(`${other}/`)) files.delete(other);
    files.set(at, value);
  };

  const before = new Map();
  some(20, () => put(before, path(), file()));
  const after = new Map(before);
  for (const [at, old] of before) {
    if (after.get(at) !== old) continue;
    const grown = old.mode === "link" ? old : { ...old, content: Buffer.concat([old.content, Buffer.from("more\n")]) };
    pick([
      () => {},
      () => after.delete(at),
      () => after.set(at, file()),
      () => after.set(at, grown),
      () => old.mode !== "link" && after.set(at, { ...old, mode: old.mode ? undefined : "executable" }),
      () => after.delete(at) && put(after, path(), pick([old, grown])),
      () => put(after, `${at}/${pick(NAMES)}`, pick([old, file()])),
      () => put(after, at.split("/")[0], pick([old, file()])),
      () => put(after, path(), file()),
    ])();
  }
  const changes = new Map([...[...before.keys()].map((at) => [at, null]), ...after]);
  return { before, after, changes };
}

export function writeFiles(dir, files) {
  for (const [path, { content, mode }] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    if (mode === "link") symlinkSync(content, join(dir, path));
    else writeFileSync(join(dir, path), content, { mode: mode ? 0o755 : 0o644 });
  }
}

export function readFiles(dir, folder = "") {
  return new Map(
    readdirSync(join(dir, folder)).flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(join(dir, path));
      if (stats.isDirectory()) return [...readFiles(dir, path)];
      if (stats.isSymbolicLink()) return [[path, { content: readlinkSync(join(dir, path), "buffer"), mode: "link" }]];
      return [[path, { content: readFileSync(join(dir, path)), mode: stats.mode & 0o100 ? "executable" : undefined }]];
    }),
  );
}

/** In a form that is quick to compare, and that shows a difference well. */
export const listed = (files) =>
  [...files].map(([path, { content, mode }]) => JSON.stringify([path, mode, content.toString("latin1")])).sort();
