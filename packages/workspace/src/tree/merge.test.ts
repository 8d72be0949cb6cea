import { expect, onTestFinished, test, vi } from "vitest";
import { mergeEdits } from "../index.ts";
import { edited, treeWith } from "../testing/stores.ts";

/** Each part starts from `files`. */
async function merge(files, changesByName) {
  const { tree: start } = await treeWith(files);
  const parts = [];
  for (const [name, changes] of Object.entries(changesByName)) {
    parts.push({ name, edits: (await edited(start, changes)).edits });
  }
  const { tree, conflicts } = await mergeEdits(start, parts);
  const contents = await tree.readBytes(tree.paths.map((path) => tree.fileOf(path)));
  const texts = Object.fromEntries(tree.paths.map((path, index) => [path, contents[index].toString("latin1")]));
  return { tree, conflicts, texts };
}

test("separate files, equal changes and a change of mode need no git", async () => {
  vi.stubEnv("PATH", "/nonexistent");
  onTestFinished(() => vi.unstubAllEnvs());
  const { tree, texts, conflicts } = await merge(
    { a: "1", b: "1", gone: "1", run: "\0old" },
    {
      one: { a: "2", same: "x", gone: null, run: { content: "\0old", mode: "executable" } },
      two: { b: "3", same: "x", gone: null, run: "\0new" },
    },
  );
  expect([texts, conflicts]).toEqual([{ a: "2", b: "3", same: "x", run: "\0new" }, []]);
  expect(tree.fileOf("run").mode).toBe("executable");
});

test("B31: edits to different lines of one file all land, whatever its encoding and line endings", async () => {
  const text = (...lines) => Buffer.from(lines.join("\r\n\xe9\r\n-\r\n"), "latin1");
  const { texts, conflicts } = await merge(
    { f: text(1, 2, 3) },
    { a: { f: text("a", 2, 3) }, b: { f: text(1, "b", 3) }, c: { f: text(1, 2, "c") } },
  );
  expect([texts.f, conflicts]).toEqual([text("a", "b", "c").toString("latin1"), []]);
});

test("a conflict leaves markers, and names the part that last changed the file", async () => {
  const { texts, conflicts } = await merge(
    { f: "top\nold\n" },
    { one: { f: "top\nfirst\n" }, aside: { g: "" }, two: { f: "top\nsecond\n" } },
  );
  const marked = "<<<<<<< one\nfirst\n=======\nsecond\n>>>>>>> two";
  expect(texts.f).toBe(`top\n${marked}\n`);
  expect(conflicts).toEqual([{ path: "f", between: ["one", "two"], sides: `At line 2:\n${marked}` }]);
});

test("two long new files of one name conflict, and both are shown in brief", async () => {
  const { conflicts } = await merge({}, { one: { f: "first\n".repeat(9000) }, two: { f: "second\n".repeat(9000) } });
  expect(conflicts[0].sides).toMatch(/first\n.*more characters\n=======\nsecond/s);
  expect(conflicts[0].sides.length).toBeLessThan(3000);
});

test("where markers cannot be, the later side stands", async () => {
  const link = (content) => ({ content, mode: "link" });
  const { texts, conflicts } = await merge(
    { binary: "\0", edited: "old", link: link("x"), removed: "old" },
    {
      one: { binary: "\0a", edited: null, link: link("y"), removed: "new" },
      two: { binary: "\0bb", edited: "new", link: link("z"), removed: null },
    },
  );
  expect(texts).toEqual({ binary: "\0bb", edited: "new", link: "z" });
  expect(conflicts.map(({ sides }) => sides)).toEqual([
    "one has a binary file of 2 bytes.\ntwo has a binary file of 3 bytes.",
    "one deleted it.\ntwo has:\nnew",
    "one has a link to y\ntwo has a link to z",
    "one has:\nnew\ntwo deleted it.",
  ]);
});

test("a file against a folder is one conflict, but a part may turn one into the other", async () => {
  const { texts, conflicts } = await merge(
    { own: "", "theirs/old": "" },
    {
      one: { x: "file", "y/a": "", "y/b": "", "theirs/new": "" },
      two: { "x/a": "1", "x/b": "2", y: "3", own: null, "own/a": "4", "theirs/old": null, theirs: "5" },
    },
  );
  expect(texts).toEqual({ "x/a": "1", "x/b": "2", y: "3", "own/a": "4", theirs: "5" });
  expect(conflicts.map(({ path, between }) => `${path} ${between}`)).toEqual([
    "theirs one,two",
    "x one,two",
    "y one,two",
  ]);
});
