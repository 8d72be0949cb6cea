import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { makePatch } from "../index.ts";
import { folderWith } from "../testing/folders.ts";
import { listed, randomChange, readFiles, writeFiles } from "../testing/random-files.ts";
import { edited, hashOf, treeWith } from "../testing/stores.ts";

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 40) }, (_, index) => index + 1);

test.each(SEEDS)("git applies the patch of random change %i", async (seed) => {
  const { before, after, changes } = randomChange(seed);
  const { patch } = await makePatch(await edited((await treeWith(before)).tree, changes));
  const dir = folderWith({});
  writeFiles(dir, before);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  if (patch.length > 0) execFileSync("git", ["apply"], { cwd: dir, input: patch, env, stdio: "pipe" });
  expect(listed(readFiles(dir))).toEqual(listed(after));
});

test("lists each file with its lines, and keeps binary content out of the diff", async () => {
  const moved = "one\ntwo\nthree\nfour\n";
  const { tree } = await treeWith({ "a.txt": "1\n2\n", gone: "x\n", "old name": moved, "logo.png": "\0old" });
  const changes = { "a.txt": "1\nb\nc\n", gone: null, "old name": null, 'né"w': moved, "logo.png": "\0new", z: "" };
  const { patch, diff, files } = await makePatch(await edited(tree, changes));
  expect(files).toEqual([
    { path: "a.txt", status: "modified", added: 2, removed: 1 },
    { path: "gone", status: "deleted", added: 0, removed: 1 },
    { path: "logo.png", status: "modified" },
    { path: 'né"w', status: "renamed", from: "old name", added: 0, removed: 0 },
    { path: "z", status: "added", added: 0, removed: 0 },
  ]);
  expect(patch.toString()).toContain("GIT binary patch");
  expect(diff).toMatch(/^diff --git a\/a.txt b\/a.txt\n.*-2\n\+b\n\+c\n.*Binary files a\/logo.png and/s);
  expect(diff).not.toContain("GIT binary patch");
});

test("neither the user's config nor the tree's attributes shape the patch", async () => {
  const home = folderWith({ ".gitconfig": "[core]\nabbrev = 30\n", ".config/git/attributes": "* -diff\n" });
  vi.stubEnv("HOME", home);
  onTestFinished(() => vi.unstubAllEnvs());
  const { tree } = await treeWith({ a: "1\n" });
  const { diff } = await makePatch(await edited(tree, { a: "2\n", ".gitattributes": "* -diff\n" }));
  expect(diff).toMatch(/index \w{7}\.\.\w{7} 100644\n--- a\/a\n\+\+\+ b\/a\n@@ -1 \+1 @@\n-1\n\+2\n$/);
});

test("both sides of every edit outlive the snapshot", async () => {
  const { tree, redis, keys, shelf } = await treeWith({ a: "old", untouched: "copied", other: "unused" });
  const copy = { path: "copy", after: tree.fileOf("untouched") };
  await makePatch((await edited(tree, { a: "new" })).with([copy]));
  await redis.del(await keys());
  const read = (content) => shelf.get([hashOf(content)]).then(([bytes]) => bytes?.toString());
  expect(await Promise.all(["old", "new", "copied", "unused"].map(read))).toEqual(["old", "new", "copied", undefined]);
});

test("a tree with no edit has an empty patch", async () => {
  expect(await makePatch((await treeWith({ a: "1" })).tree)).toEqual({ patch: Buffer.alloc(0), diff: "", files: [] });
});
