import { expect, test } from "vitest";
import { checkEvidence } from "./evidence.ts";
import { Receipts } from "./receipts.ts";

const files = { "src/a.ts": "const limit = 41;\nconst retries = 3;", "src/b.ts": "const b = 2;", "a.ts": "" };
const workspace = {
  paths: Object.keys(files),
  edits: [],
  has: (path) => path in files,
  readText: async (path) => files[path] && { kind: "text", text: files[path] },
};

const shown = (source, data) => ({
  kind: "result",
  outcome: "ok",
  tool: "read_file",
  target: source,
  data,
  excerpts: [{ source, start: 0, end: data.length, form: "numbered" }],
});
const told = (source, text, of = "words") => ({
  kind: "told",
  text,
  excerpts: [{ source, of, start: 0, end: text.length }],
});
const reply = { kind: "reply" };
const journal = [
  told("task", "Does src/b.ts say const b = 9? Our notes.md says: deploys are on Fridays."),
  told("brief", "I saw const b = 2; in src/b.ts, and ghost.ts has MAX = 42"),
  told("src/b.ts", "A report that says const b = 7", "report"),
  told("c.ts", "A report on the namesake", "report"),
  reply,
  shown("src/a.ts", "1\tconst limit = 41;\n2\tconst retries = 3;"),
  shown("lib/deep/c.ts", "7\tseven"),
  { kind: "result", outcome: "ok", tool: "search", target: "time\\w+", within: "docs", remark: "No match in 3 files." },
  { kind: "result", outcome: "absent", tool: "read_file", target: "config.yaml", remark: "There is no such file." },
  { kind: "result", outcome: "ok", tool: "list_files", target: ".", data: "docs/guide.md (1 KB)" },
  reply,
  shown("late.ts", "1\tread in the same turn"),
];
const check = (source, quote) => checkEvidence({ claim: "claim", source, quote }, new Receipts(workspace, journal));

test.each([
  ["src/a.ts", undefined, "src/a.ts"],
  ["`./src/a.ts:1-2`", "limit = 41", "src/a.ts:1-2"],
  ["src/a.ts#L2", undefined, "src/a.ts:2"],
  ["src/a.ts (lines 1-2)", undefined, "src/a.ts:1-2"],
  ["src/a.ts:40", "retries = 3", "src/a.ts:2"],
  ["c.ts:7", "seven", "lib/deep/c.ts:7"],
  ["search time\\w+", undefined, "search time\\w+ in docs"],
  ["config.yaml", undefined, "read_file config.yaml"],
  ["src/a.ts:1-5000", undefined, "src/a.ts:1-2"],
  ["src/a.ts:1-2 (the limits)", undefined, "src/a.ts:1-2"],
  ["src/a.ts:2, lib/deep/c.ts:7", undefined, "src/a.ts:2, lib/deep/c.ts:7"],
  ["c.ts", "report on the namesake", "report of c.ts"],
  ["ghost.ts:7", "MAX = 42", "brief"],
  ["docs/", undefined, "docs/"],
  ["task", "deploys are on Fridays", "task"],
  ["notes.md", "deploys are on Fridays", "notes.md"],
  ["src/b.ts", "const b = 2", "src/b.ts"],
])("%s with the quote %s is backed, as %s", async (source, quote, backedAs) => {
  expect(await check(source, quote)).toMatchObject({
    source: backedAs,
    backing: quote ? "quote found" : "source seen",
  });
});

test.each([
  ["a file that was never read", "src/b.ts", undefined],
  ["a file that was only listed", "docs/guide.md", undefined],
  ["lines that were never shown", "src/a.ts:40", undefined],
  ["a quote from another file", "lib/deep/c.ts", "limit = 41"],
  ["a namesake of the file that was read", "a.ts", "limit = 41"],
  ["a search of another folder", "search time\\w+ in src", undefined],
  ["a report that has a file's name", "src/b.ts:1", "const b = 7"],
  ["a search that was not made", "search deadline", undefined],
  ["the task's guess at what a file says", "src/b.ts", "const b = 9"],
  ["a file read in the same turn as the claim", "late.ts", undefined],
  ["a page that was never fetched", "https://example.com/b", undefined],
])("%s is not backed", async (_, source, quote) => {
  expect(await check(source, quote)).toEqual({ claim: "claim", reason: expect.any(String) });
});

test("a script of several lines may be cited by its first", async () => {
  const script = "python3 - <<'P'\nprint(6 * 7)\nP";
  const receipts = new Receipts(workspace, [told(script, "42", "command"), reply]);
  const cite = (source) => checkEvidence({ claim: "claim", source, quote: "42" }, receipts);
  expect(await cite("python3 - <<'P'")).toMatchObject({ source: script });
  expect(await cite("python3 other.py")).toHaveProperty("reason");
});

test("the reason gives the agent no advice, since the user reads it too", async () => {
  expect((await check("src/b.ts")).reason).toBe("the content of src/b.ts was never shown");
});
