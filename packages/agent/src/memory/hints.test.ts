import { expect, test } from "vitest";
import { matchingNotes } from "./hints.ts";
import { notesIn } from "./notes.ts";

const file = (name, text) => ({ path: `Harness/memory/${name}`, text });
const matches = (files, text, roles = []) =>
  matchingNotes(notesIn(files), { text, roles }).map(({ note, whole }) => [note.id.replace(/.*\//, ""), whole]);
const entry = (signals, avoid = "") => [file("a.md", `- When it matters: take care. ${avoid} Signals: ${signals}.`)];
const [WHOLE, SUMMARY] = [[["a.md:1", true]], [["a.md:1", false]]];

test.each([
  ["a path alone gives the summary", "src/pay.ts", "Mend src/pay.ts.", SUMMARY],
  ["a path and a keyword give the whole note", "src/pay.ts, refund", "The refund in src/pay.ts", WHOLE],
  ["a folder matches the files in it", "src/pay/, refund", "The refund in src/pay/a.ts", WHOLE],
  ["a longer name is another path", "pay.ts", "Mend repay.ts and pay.tsx", []],
  ["a phrase gives the summary", "rate limit", "Handle the Rate\nlimit", SUMMARY],
  ["a command and an error give the whole note", "`make`, EPIPE", "make dies of EPIPE", WHOLE],
  ["a workflow and a keyword give the summary", "/release, tag", "Run /release and tag it", SUMMARY],
  ["two keywords give nothing", "refund, invoice", "refund the invoice", []],
  ["a keyword counts once", "refund, refund fails, refund twice", "a refund", []],
  ["common words count for nothing", "when this file should have more", "More: this file should, when I have it", []],
  ["a phrase needs no spaces around it in Chinese", "不要再", "请不要再这样", SUMMARY],
])("002: memory hints are scored: %s", (_, signals, text, expected) => {
  expect(matches(entry(signals), text)).toEqual(expected);
});

test("002: a role of the plan counts as a workflow, and an avoid match counts against a note", () => {
  expect(matches(entry("builder, rate limit"), "the rate limit", ["builder"])).toEqual(WHOLE);
  const note = entry("src/pay.ts, refund", "Avoid docs only, typos.");
  expect(matches(note, "The refund in src/pay.ts")).toEqual(WHOLE);
  expect(matches(note, "The refund in src/pay.ts, docs only")).toEqual([]);
});

test("002: a note with no hints is never loaded, nor is a template in a code fence", () => {
  const text = "# src/pay.ts\n- Mind src/pay.ts.\n```\n- When x: y. Signals: src/pay.ts\n```";
  expect(notesIn([file("a.md", text)])).toEqual([]);
});

test("002: at most ten notes are loaded, the best first", () => {
  const text = `${"- Weak. Signals: rate limit\n".repeat(12)}- Strong,\n  and wrapped. Signals: rate limit, a.ts`;
  const found = matches([file("a.md", text)], "the rate limit in a.ts");
  expect(found).toHaveLength(10);
  expect(found[0]).toEqual(["a.md:13", true]);
});

test("a file with its own hints reads the same with a BOM and CRLF", () => {
  const text = '---\nsignals: ["src/pay.ts", refund]\navoid: typos\n---\n# Money\n\nKeep it in cents.\n';
  const [note] = notesIn([file("a.md", text)]);
  expect(note).toMatchObject({
    signals: ["src/pay.ts", "refund"],
    avoid: ["typos"],
    summary: "Money: Keep it in cents.",
  });
  expect(notesIn([file("a.md", `\uFEFF${text.replaceAll("\n", "\r\n")}`)])).toEqual([note]);
});

test("002: a table of routes gives hints to a file or to one section of it", () => {
  const routes = `| id | signals | load | avoid |
| --- | --- | --- | --- |
| hooks | hook, hooks.json | lessons.md#no-new-hooks | docs |
| all | release notes | \`lessons.md\` | |
| gone | hook, hooks.json | missing.md | |
| outside | hook, hooks.json | ../../.env | |`;
  const lessons = "# Lessons\n## No new hooks\nThey are slow.\n### Why\nTimed.\n## Other\nUnrelated.";
  const notes = notesIn([file("routes.md", routes), file("lessons.md", lessons)]);
  expect(notes.map(({ id, text }) => [id, text])).toEqual([
    ["Harness/memory/lessons.md#no-new-hooks", "## No new hooks\nThey are slow.\n### Why\nTimed."],
    ["Harness/memory/lessons.md", lessons],
  ]);
  expect(matchingNotes(notes, { text: "Add a hook to hooks.json", roles: [] })).toEqual([
    { note: notes[0], whole: true, because: ["hooks.json", "hook"] },
  ]);
});
