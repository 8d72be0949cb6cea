import { expect, test } from "vitest";
import { ignoreRulesOf, isSecretName } from "../index.ts";
import { edited, hashOf, newShelf, openStore, treeWith } from "../testing/stores.ts";

const ref = (content) => ({ hash: hashOf(content), size: content.length });

test("another process reads and searches the edits, and the first tree is as it was", async () => {
  const { tree, reopen } = await treeWith({ a: "old needle", b: "gone needle", c: "kept needle" });
  const { edits, id } = await edited(tree, { z: "added needle", a: "new", b: null });
  const other = (await reopen()).with(JSON.parse(JSON.stringify(edits)));
  expect([other.id, other.paths, other.has("b"), other.sizeOf("a")]).toEqual([id, ["a", "c", "z"], false, 3]);
  expect(await other.readText("a")).toEqual({ kind: "text", text: "new" });
  const query = { pattern: "needle", paths: ["a", "b", "c", "z"], maxMatches: 9 };
  const { matches } = await other.search(query, new AbortController().signal);
  expect(matches.map(({ text }) => text)).toEqual(["kept needle", "added needle"]);
  expect([tree.id, tree.edits, tree.paths]).toEqual([tree.snapshot, [], ["a", "b", "c"]]);
});

test("equal content has one id, however it came about", async () => {
  const { tree } = await treeWith({ a: "1" });
  const direct = await edited(tree, { a: "2", b: "3" });
  expect((await edited(await edited(tree, { b: "3", c: "x" }), { c: null, a: "2" })).id).toBe(direct.id);
  expect((await edited(direct, { b: { content: "3", mode: "executable" } })).id).not.toBe(direct.id);
  expect(await edited(direct, { a: "1", b: null })).toMatchObject({ id: tree.snapshot, edits: [] });
});

test("editsSince also takes back what only the base has", async () => {
  const { tree } = await treeWith({ a: "1" });
  const base = await edited(tree, { a: "2", both: "same" });
  const next = await edited(tree, { b: "3", both: "same" });
  expect(next.editsSince(base)).toEqual([
    { path: "a", before: ref("2"), after: ref("1") },
    { path: "b", before: null, after: ref("3") },
  ]);
});

test("a file of an inline snapshot can be moved without storing it", async () => {
  const { store, another } = openStore();
  const tree = await another().openTree(await store.putFiles({ a: "inline" }), newShelf());
  const moved = tree.with([
    { path: "a", after: null },
    { path: "a/b", after: tree.fileOf("a") },
  ]);
  expect(await moved.readText("a/b")).toEqual({ kind: "text", text: "inline" });
});

test.each([
  ["sub/.GIT/config", /\.git/],
  [".g\u200cit/config", /\.git/],
  ["../out", /holds "\.\."/],
  ["é".repeat(128), /longer than 255 bytes/],
  ["src", /is a folder/],
  ["new", /is a folder/],
  ["link/a", /needs "link" to be a folder/],
  ["src/A.ts", /differs from "src\/a.ts" only by case/],
  ["SRC/b.ts", /"SRC" differs from "src"/],
  ["New", /differs from "new"/],
])("%j is not writable", async (path, reason) => {
  const { tree } = await treeWith({ "src/a.ts": "", link: { content: "src", mode: "link" } });
  expect((await edited(tree, { "new/b": "" })).whyNotWritable(path)).toMatch(reason);
});

test("a deletion frees its name, and edits that no disk could hold are refused", async () => {
  const { tree } = await treeWith({ "dir/a": "", "dir.txt": "", file: "", Case: "", twin: "", TWIN: "" });
  const freed = await edited(tree, { "dir/a": null, file: null, Case: null });
  for (const path of ["dir", "DIR/b", "file/a", "case", "twin"]) expect(freed.whyNotWritable(path)).toBeUndefined();
  for (const path of ["dir", "file/a", ".git/config"]) {
    await expect(edited(tree, { [path]: "" })).rejects.toThrow(/make no tree/);
  }
});

test("ignore rules come from the tree as it is edited, and the nearest file wins", async () => {
  const { tree } = await treeWith({ ".gitignore": "\ufeff*.log\r\nbuild/\r\n/top\r\n", "build/.gitignore": "!*" });
  const ignores = await ignoreRulesOf(await edited(tree, { "keep/.gitignore": "!*.log\n!build/\n*.tmp" }));
  const ignored = ["a.log", "x/a.log", "build/a", "top", "keep/a.tmp", "x/node_modules/a/b.js", "x/.git/HEAD"];
  const kept = ["keep/a.log", "keep/build/a", "x/top", "a.tmp", "x/build", "__proto__/a"];
  expect([...ignored, ...kept].filter((path) => ignores(path))).toEqual(ignored);
  expect(ignores("x/build", true)).toBe(true);
});

test("some secrets are known by name alone", () => {
  expect(["x/.env", ".env.example", ".npmrc", "id_rsa"].filter(isSecretName)).toEqual(["x/.env", "id_rsa"]);
});
