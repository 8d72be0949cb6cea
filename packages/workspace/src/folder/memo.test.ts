import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith, write } from "../testing/folders.ts";
import { hashOf } from "../testing/stores.ts";
import { snapshotFolder } from "./snapshot.ts";

vi.mock("node:fs", { spy: true });
const realFs = await vi.importActual("node:fs");

/** The manifest, and the files that were opened for it. */
async function snapshot(dir, memos) {
  vi.mocked(fs.openSync).mockClear();
  const { manifest, skipped } = await snapshotFolder(dir, memos);
  const opened = vi.mocked(fs.openSync).mock.calls.map(([location]) => String(location).split("/").at(-1));
  return { manifest, skipped, opened: opened.filter((name) => name !== ".gitignore") };
}

async function remembered(files) {
  const [dir, memos] = [folderWith(files), folderWith({})];
  await expect.poll(async () => (await snapshot(dir, memos)).opened).toEqual([]);
  return { dir, memos };
}

/** Passes every file's stats through `change`. */
function disguise(change) {
  for (const [name, spy] of Object.entries({ lstatSync: fs.lstatSync, fstatSync: fs.fstatSync })) {
    vi.mocked(spy).mockImplementation((...args) => Object.assign(realFs[name](...args), change(args[0])));
    onTestFinished(() => vi.mocked(spy).mockReset());
  }
}

test.each([
  "cp -p a x; printf two > a; touch -r x a; rm x",
  "mv a x; mv b a; mv x b",
  "mv one x; mv two one; mv x two",
  "chmod +x a",
  "ln -sf b a",
  "rm a",
  "printf token=1 > c.env",
])("only changed files are read, and the snapshot is the same as without a memo: %s", async (command) => {
  const { dir, memos } = await remembered({
    a: "one",
    b: "six",
    "c.env": "other=1",
    "one/f": "1",
    "two/f": "2",
    z: "",
  });
  execFileSync("sh", ["-c", command], { cwd: dir });
  const { opened, ...found } = await snapshot(dir, memos);
  expect(opened).not.toContain("z");
  expect(await snapshot(dir)).toEqual({ ...found, opened: expect.arrayContaining(["z"]) });
});

test.each([
  ["in the tick in which it is read", () => ({ mtimeMs: 1000, ctimeMs: 1000 })],
  [
    "on a disk whose clock is behind",
    (file) => (/\/[\da-f-]{36}$/.test(file) ? {} : { dev: -1, mtimeMs: 1000, ctimeMs: 1000 }),
  ],
])("a file that changes again %s, and keeps its stamp, is read again", async (_, change) => {
  disguise(change);
  const [dir, memos] = [folderWith({ a: "one" }), folderWith({})];
  await snapshot(dir, memos);
  write(dir, { a: "two" });
  expect((await snapshot(dir, memos)).manifest.files).toMatchObject([{ hash: hashOf("two") }]);
});

test("a memo that is damaged, or cannot be kept, costs only the reading", async () => {
  const { dir, memos } = await remembered({ a: "one" });
  const { manifest } = await snapshot(dir, memos);
  for (const name of fs.readdirSync(memos)) fs.truncateSync(join(memos, name), 20);
  for (const place of [memos, join(memos, "absent")])
    expect(await snapshot(dir, place)).toMatchObject({ manifest, opened: ["a"] });
});
