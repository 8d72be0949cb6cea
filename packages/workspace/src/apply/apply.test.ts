import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith, git, repositoryWith, write } from "../testing/folders.ts";
import { listed, randomChange, readFiles, writeFiles } from "../testing/random-files.ts";
import { fileFrom, hashOf } from "../testing/stores.ts";
import { applyEdits } from "./apply.ts";

vi.mock("node:fs", { spy: true });
const realFs = await vi.importActual("node:fs");

/** Applies the difference between two sets of files. */
function apply(dir, before, after, options = {}) {
  const [old, next] = [before, after].map((files) => (files instanceof Map ? files : new Map(Object.entries(files))));
  const blobs = new Map();
  const refOf = (file) => {
    if (file === undefined) return null;
    const { content, mode } = fileFrom(file);
    blobs.set(hashOf(content), Buffer.from(content));
    return { hash: hashOf(content), size: content.length, mode };
  };
  const edits = [...new Set([...old.keys(), ...next.keys()])]
    .sort()
    .map((path) => ({ path, before: refOf(old.get(path)), after: refOf(next.get(path)) }))
    .filter((edit) => JSON.stringify(edit.before) !== JSON.stringify(edit.after));
  return applyEdits(dir, edits, { readBlob: async (hash) => blobs.get(hash), ...options });
}

const stateOf = (dir) => listed(readFiles(dir));
const reasons = ({ refusals }) => refusals.map(({ path, reason }) => `${path} ${reason}`);

/** Runs `hook` before each rename, with its number. */
function onRename(hook) {
  let count = 0;
  vi.mocked(fs.renameSync).mockImplementation((from, to) => {
    hook(++count);
    realFs.renameSync(from, to);
  });
  onTestFinished(() => vi.mocked(fs.renameSync).mockReset());
}

test.each(Array.from({ length: 40 }, (_, index) => index + 1))(
  "random change %i is undone when a write fails, then applies, then is already applied",
  async (seed) => {
    const { before, after } = randomChange(seed);
    // So that there is always a change.
    after.set("zz", { content: Buffer.from("new") });
    const dir = folderWith({});
    writeFiles(dir, before);
    const names = fs.readdirSync(dir).sort();
    for (let failing = 1; ; failing += 1 + (seed % 5)) {
      onRename((count) => {
        if (count === failing) throw Object.assign(new Error("full"), { code: "ENOSPC" });
      });
      const applied = await apply(dir, before, after);
      if (applied.outcome === "applied") break;
      expect(reasons(applied)).toEqual([expect.stringContaining("cannot be written (ENOSPC)")]);
      expect([stateOf(dir), fs.readdirSync(dir).sort()]).toEqual([listed(before), names]);
    }
    expect(stateOf(dir)).toEqual(listed(after));
    expect(await apply(dir, before, after)).toEqual({ outcome: "already_applied" });
  },
);

/** The folder as a SIGKILL just before that rename would leave it. Undefined if there are fewer renames. */
async function killedAt(rename, dir, before, after) {
  let remains: string | undefined;
  onRename((count) => {
    if (count !== rename) return;
    remains = folderWith({});
    execFileSync("cp", ["-a", `${dir}/.`, remains]);
  });
  await apply(dir, before, after);
  vi.mocked(fs.renameSync).mockReset();
  return remains;
}

test.each([1, 2, 3, 4, 5, 6])(
  "random change %i is finished by applying again, wherever it was killed",
  async (seed) => {
    const { before, after } = randomChange(seed);
    after.set("zz", { content: Buffer.from("new") });
    for (let rename = 1; ; rename += 1) {
      const dir = folderWith({});
      writeFiles(dir, before);
      const remains = await killedAt(rename, dir, before, after);
      if (!remains) return expect(rename).toBeGreaterThan(1);
      expect(await apply(remains, before, after)).toMatchObject({ outcome: "applied" });
      expect([stateOf(remains), fs.readdirSync(remains).sort()]).toEqual([listed(after), fs.readdirSync(dir).sort()]);
    }
  },
);

test("a kill while your edited file is aside loses nothing, even if you then put another in its place", async () => {
  const [before, after, mine] = [{ f: "1\n2\n3\n" }, { f: "1\n2\nrun\n" }, { f: "mine\n2\n3\n" }];
  const remains = await killedAt(2, folderWith(mine), before, after);
  expect(fs.existsSync(join(remains, "f"))).toBe(false);
  await apply(remains, before, after);
  expect(stateOf(remains)).toEqual(stateOf(folderWith({ f: "mine\n2\nrun\n" })));

  const checkedOut = await killedAt(2, folderWith(mine), before, after);
  write(checkedOut, before);
  await apply(checkedOut, before, after);
  const contents = [...readFiles(checkedOut).values()].map(({ content }) => String(content));
  expect(contents).toEqual(expect.arrayContaining([mine.f, after.f]));
});

test("keeps edits made meanwhile and a file's permissions, and removes folders that it empties", async () => {
  const before = { f: "1\n2\n3\n4\n5\n", run: "", "old/deep/a": "" };
  const after = { f: "1\n2\n3\n4\nrun\n", run: { content: "", mode: "executable" } };
  const dir = folderWith({ ...before, f: "mine\n2\n3\n4\n5\n" });
  fs.chmodSync(join(dir, "f"), 0o600);
  fs.chmodSync(join(dir, "run"), 0o640);
  expect(await apply(dir, before, after)).toMatchObject({ outcome: "applied", merged: ["f"] });
  expect(fs.readFileSync(join(dir, "f"), "utf8")).toBe("mine\n2\n3\n4\nrun\n");
  const modes = fs.readdirSync(dir).map((name) => [name, fs.statSync(join(dir, name)).mode & 0o777]);
  expect(Object.fromEntries(modes)).toEqual({ f: 0o600, run: 0o750 });
  expect(await apply(dir, before, after)).toEqual({ outcome: "already_applied" });
});

test("refuses with every file and its reason, and changes nothing", async () => {
  const before = { binary: "\0", deleted: "old", "dir/a": "", fine: "old", gone: "old", lines: "old\n" };
  const after = { ".env": "run", binary: "\0run", dir: "", fine: "run", gone: "run", lines: "run\n" };
  const mine = { ".env": "KEY=1", binary: "\0mine", deleted: "mine", "dir/mine": "", lines: "mine\n" };
  const dir = folderWith({ ...before, ...mine });
  fs.rmSync(join(dir, "gone"));
  const state = stateOf(dir);
  expect(reasons(await apply(dir, before, after))).toEqual(
    [
      /^\.env .*never saw it/,
      /^binary .*not text/,
      /^deleted is deleted by the run, but has changed/,
      /^dir .*holds "dir\/mine"/,
      /^gone .*is not here/,
      /^lines .*in lines that the run changes/,
    ].map((reason) => expect.stringMatching(reason)),
  );
  expect(stateOf(dir)).toEqual(state);
});

test("writes through no link, and nowhere outside the folder or in .git", async () => {
  const root = folderWith({ "outside/a": "old", "outside/b": "old", "project/.git/config": "old" });
  const dir = join(root, "project");
  fs.symlinkSync("../outside", join(dir, "src"));
  fs.symlinkSync("../outside/a", join(dir, "file"));
  const state = stateOf(root);
  const cases = [
    [{ "src/a": "old" }, { "src/a": "new" }, /behind "src", which is a link/],
    [{ "src/b": "old" }, {}, /behind "src"/],
    [{}, { "src/new": "" }, /behind "src"/],
    [{ file: "old" }, { file: "new" }, /has changed/],
    [{}, { "../outside/new": "" }, /"\.\."/],
    [{}, { [join(root, "new")]: "" }, /absolute/],
    [{ ".git/config": "old" }, { ".git/config": "new" }, /\.git/],
    [{}, { own: { content: "../outside", mode: "link" }, "own/new": "" }, /cannot be written/],
  ];
  for (const [before, after, reason] of cases) {
    expect(reasons(await apply(dir, before, after))).toEqual([expect.stringMatching(reason)]);
  }
  await expect(apply(join(dir, ".git"), {}, { new: "" })).rejects.toThrow(/is in \.git/);
  expect(stateOf(root)).toEqual(state);
});

test("a save between the plan and the write is not lost", async () => {
  const dir = folderWith({ a: "old", b: "old" });
  onRename((count) => count === 1 && write(dir, { b: "saved" }));
  const applied = await apply(dir, { a: "old", b: "old" }, { a: "new", b: "new" });
  expect(reasons(applied)).toEqual([expect.stringMatching(/^b .*changed at this very moment/)]);
  expect(stateOf(dir)).toEqual(stateOf(folderWith({ a: "old", b: "saved" })));
});

test("a signal or a damaged download changes nothing", async () => {
  const dir = folderWith({});
  await expect(apply(dir, {}, { a: "1" }, { signal: AbortSignal.abort() })).rejects.toThrow(/aborted/);
  await expect(apply(dir, {}, { a: "1" }, { readBlob: async () => Buffer.from("2") })).rejects.toThrow(/damaged/);
  expect(fs.readdirSync(dir)).toEqual([]);
});

test("a merge in a repository's subfolder leaves .git as it is, and runs nothing that its config names", async () => {
  const root = repositoryWith({ "sub/f": "1\n2\n3\n", ".gitattributes": "* filter=mark merge=mark\n" });
  write(root, { "sub/f": "stashed\n" });
  git(root, "stash");
  write(root, { "sub/f": "mine\n2\n3\n" });
  for (const key of ["core.fsmonitor", "filter.mark.clean", "filter.mark.smudge", "merge.mark.driver"]) {
    git(root, "config", key, `touch ${root}/ran`);
  }
  const expected = readFiles(root).set("sub/f", { content: Buffer.from("mine\n2\nrun\n") });
  await apply(join(root, "sub"), { f: "1\n2\n3\n" }, { f: "1\n2\nrun\n" });
  expect(stateOf(root)).toEqual(listed(expected));
});
