import { execFileSync } from "node:child_process";
import { mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { diffRows } from "./diff-rows.ts";

test("git's patch is read with odd names, a rename, a binary file, and lines that look like headers", () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-diff-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const git = (...args) => execFileSync("git", args, { cwd: folder, encoding: "utf8" });
  const write = (files) => Object.entries(files).map(([path, text]) => writeFileSync(join(folder, path), text));
  const tree = () => git("add", "-A") || git("write-tree").trim();
  git("init", "-q");
  write({ 'é "x".txt': "one\n-- a/two\n", "old name": "same\n", gone: "bye\n" });
  const before = tree();
  write({ 'é "x".txt': "one\r\n++ b/three", "a picture": "\0\x01" });
  renameSync(join(folder, "old name"), join(folder, "new name"));
  rmSync(join(folder, "gone"));

  const changes = [{ path: "a picture" }, ...["gone", "new name", 'é "x".txt'].map((path) => ({ path, added: 0 }))];
  const rows = diffRows(git("diff-tree", "-r", "-p", "--binary", "--find-renames", before, tree()), changes);
  expect(rows.map(({ kind, change, text, before, after }) => change?.path ?? [kind, before ?? after, text])).toEqual([
    "a picture",
    ["hunk", undefined, "A binary file"],
    "gone",
    ["removed", 1, "bye"],
    "new name",
    ["hunk", undefined, "No line changed"],
    'é "x".txt',
    ["removed", 1, "one"],
    ["removed", 2, "-- a/two"],
    ["added", 1, "one\r"],
    ["added", 2, "++ b/three"],
    ["hunk", undefined, "No newline at end of file"],
  ]);
});
