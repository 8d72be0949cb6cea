import { Plan } from "@tutti/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PLAN_PRINTERS } from "./print.ts";
import { readPlanText } from "./read.ts";

const print = (plan, format) => PLAN_PRINTERS[format].print(plan);
const READABLE = ["json", "yaml", "xml", "jsonl"];

const XML = `<orchestration_plan>
  <task_summary>Ship it</task_summary>
  <work_items>
    <item id="3" parallel_group="B">
      <description>Join them</description>
      <sub_agent>editor</sub_agent>
      <dependencies>1, 2</dependencies>
      <inputs>Both drafts</inputs>
      <expected_output>One text</expected_output>
    </item>
    <item id="1" parallel_group="A"><description>Draft</description><sub_agent>writer</sub_agent>
      <dependencies>None</dependencies></item>
    <item id="2"><description>Q &amp; A</description><sub_agent>writer</sub_agent></item>
  </work_items>
  <execution_order>
    <parallel_group name="B" items="3" after="A"/>
    <parallel_group name="A" items="1, 2"/>
  </execution_order>
</orchestration_plan>`;

const unit = (slug, more = {}) => JSON.stringify({ unit_slug: slug, description: `Build ${slug}`, ...more });

test("001: the XML plan is read, with its items in the order of their groups", () => {
  expect(readPlanText(XML)).toEqual({
    goal: "Ship it",
    packages: [
      { id: "1", group: "A", role: "writer", objective: "Draft" },
      { id: "2", group: "A", role: "writer", objective: "Q & A" },
      {
        ...{ id: "3", group: "B", role: "editor", objective: "Join them", dependsOn: ["1", "2"] },
        ...{ context: "Both drafts", acceptance: ["One text"] },
      },
    ],
  });
});

test("001: the XML plan is printed with the document's names", () => {
  const printed = print(readPlanText(XML), "xml");
  for (const part of [
    "<task_summary>Ship it</task_summary>",
    '<item id="3" parallel_group="B">',
    "<dependencies>none</dependencies>",
    "<expected_output>One text</expected_output>",
    '<parallel_group name="B" items="3" after="A"/>',
  ]) {
    expect(printed).toContain(part);
  }
});

test("004: a JSONL unit is a builder that writes its files, and one line alone is a plan", () => {
  const fields = {
    merge_order: 2,
    skeptic_strategy: "per-unit",
    acceptance_criteria: ["ok"],
    files_in_scope: ["b.ts"],
  };
  const plan = readPlanText(`${unit("a", { depends_on: [] })}\n${unit("b", { ...fields, depends_on: ["a"] })}\n`);
  expect(plan.packages).toEqual([
    { id: "a", role: "builder", objective: "Build a" },
    {
      ...{ id: "b", role: "builder", objective: "Build b", dependsOn: ["a"] },
      ...{ mergeOrder: 2, review: "per-unit", acceptance: ["ok"], writes: ["b.ts"] },
    },
  ]);
  expect(JSON.parse(print(plan, "jsonl").split("\n")[1])).toEqual(
    JSON.parse(unit("b", { ...fields, depends_on: ["a"] })),
  );
  expect(readPlanText(unit("a")).packages).toEqual([plan.packages[0]]);
});

const AWKWARD = [
  ...[
    "none",
    "null",
    "1.10",
    "true",
    "a",
    "B",
    " ",
    "\n",
    "\r\n",
    "\t",
    ",",
    ": ",
    " #",
    "- ",
    '"',
    "'",
    "\\",
    "&amp;",
  ],
  ...["\n```\n", "\n---\n", "<orchestration_plan>", "</orchestration_plan>", "]]>", '{"unit_slug":', "Done."],
  ...["\0", "\u001b", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\uffff", "😀", "|", "*a", "%"],
];
const anyText = fc.array(fc.constantFrom(...AWKWARD), { maxLength: 4 }).map((parts) => parts.join(""));
const filled = anyText.filter((text) => /\S/.test(text));
const list = fc.array(filled, { maxLength: 2 });
const someOf = fc.array(filled, { minLength: 1, maxLength: 2 });
const name = fc.oneof(fc.constantFrom("a", "b", "c"), filled);
const anyPackage = fc.record(
  {
    ...{ id: name, role: filled.map((role) => role.toLowerCase()), objective: filled, context: anyText },
    ...{ reads: list, writes: list, excludes: list, acceptance: list, checkpoint: fc.boolean(), byLead: fc.boolean() },
    dependsOn: fc.array(name, { minLength: 1, maxLength: 2 }),
    ...{ forEach: filled, decision: filled, items: someOf, allowedRoles: someOf },
    group: fc.oneof(name, anyText),
    mergeOrder: fc.integer(),
    tier: fc.constantFrom("fast", "strong"),
    review: fc.constantFrom("per-unit", "integration"),
  },
  { requiredKeys: ["id", "role", "objective"] },
);
const anyPlan = fc.record(
  {
    ...{ goal: filled, deliverables: list, constraints: list, acceptance: list, unknowns: list, design: filled },
    ...{ openQuestions: list, fixesChecks: fc.boolean(), changesTests: filled },
    checks: list.map((commands) => commands.filter((command) => !command.includes("\0"))),
    riskClass: fc.constantFrom("low", "elevated+cleanup"),
    assessment: fc.constantFrom({}, { risk: "med", evidenceNeed: "multi-source" }),
    packages: fc.uniqueArray(anyPackage, { minLength: 1, maxLength: 4, selector: ({ id }) => id }),
  },
  { requiredKeys: ["goal", "packages"] },
);

test.each(READABLE)("what is printed as %s reads back as the same plan, in a fence or not", (format) => {
  const readsBack = fc.property(anyPlan, (generated) => {
    const plan = Plan.parse(generated);
    const text = print(plan, format);
    expect(readPlanText(text)).toEqual(plan);
    expect(readPlanText(`Here it is:\n\`\`\`${format}\n${text}\`\`\`\nThanks.`)).toEqual(plan);
  });
  fc.assert(readsBack, { seed: 4, numRuns: 300 });
});

test.each(READABLE)("%s as people save it reads like a clean file", (format) => {
  const plan = { ...readPlanText(XML), riskClass: "low" };
  const clean = print(plan, format);
  const names = /\b(goal|packages|id|role|writer|low|item|description|work_items|unit_slug|orchestration_plan)\b/g;
  for (const saved of [
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    `\n\n${clean.replaceAll("\n", "\n\n")}`,
    clean.replace(names, (word) => word.toUpperCase()),
    `Plan:\nNote: read it first.\n${clean}`,
    `1. Save this\n${`\`\`\`\n${clean}\`\`\``.replace(/^/gm, "   ")}`,
    `Here is the plan:\n\n${clean}\nTell me what you think.\n`,
    `Note: run\n\`\`\`sh\nnpm test\n\`\`\`\n## Task entries\n~~~${format.toUpperCase()}\n${clean}~~~\nThat is all`,
  ]) {
    expect(readPlanText(saved), saved).toEqual(plan);
  }
});

const YAML = "goal: g\npackages:\n  - id: 1.10\n    role: builder\n    objective: o\n";

test("an id that looks like a number is kept as it is written", () => {
  expect(readPlanText(YAML).packages[0].id).toBe("1.10");
});

test.each([
  [`Look:\n\`\`\`yaml\n${YAML}    tier: best\n\`\`\``, /packages\[0\]\.tier: .*"fast".*\(line 8\)/],
  [`check: [x]\n${YAML}`, /did you mean "checks"\? \(line 1\)/],
  [`${YAML}goal: h\n`, /"goal" is given twice \(line 6\)/],
  [`${YAML}---\n${YAML}`, /second document: keep one \(line 6\)/],
  [`${YAML}GOAL: h\n`, /has "goal" twice/],
  ['{\n"goal": "g",\n"packages": [\n{"id": "a", "role": "r"}]}', /objective: is required.*\(line 4\)/],
  ['{\n"goal": "g"\n"packages": []}', /neither JSON nor YAML: .*\(line 3\)/],
  [`${unit("a")}\n\n{"unit_slug":"b",`, /not JSON: .*\(line 3\)/],
  [`${unit("a").slice(1)}\n${unit("b")}`, /not JSON: .*\(line 1\)/],
  [`${unit("a")}\n{"unit_slug":"b"}`, /description: is required.*\(line 2\)/],
  [`\`\`\`\n${unit("a")}\n\`\`\`\n\`\`\`\n${unit("b")}\n\`\`\``, /second block.*\(line 5\)/],
  [`Plan\n${XML.replace("&amp;", "&")}`, /not valid XML: .*\(line 14\)/],
  [XML.replace("<sub_agent>editor</sub_agent>", ""), /sub_agent: is required.*\(line 4\)/],
  [XML.replace("Join them", "Join <b>them</b>"), /takes only text.*\(line 5\)/],
  [XML.replace('items="3"', 'items="4"'), /no such item \(line 16\)/],
  [XML.replace('items="3"', 'items="1"'), /in both group "A" and group "B"/],
  [XML.replace('after="A"', 'after="Z"'), /no such group \(line 16\)/],
  [XML.replace('items="1, 2"', 'after="B"'), /wait for each other/],
  [`<!DOCTYPE x [<!ENTITY a "aaaa">]>\n${XML.replace("Ship it", "&a;")}`, /entity isn't defined.*\(line 3\)/],
  ["", /is empty/],
  [`checks [npm test]\n${YAML}`, /cannot be read as one \(line 1\)/],
  [`${YAML}constraints - leave the database.`, /cannot be read as one \(line 6\)/],
  [`\`\`\`\n${unit("a")}\n\`\`\`\n${unit("b")}`, /cannot be read as one \(line 4\)/],
  [XML.replace("<inputs>", "and more <inputs>"), /none of its fields \(line 4\)/],
])("a broken plan is refused with its line and cause: %#", (text, message) => {
  expect(() => readPlanText(text)).toThrow(message);
});

test.each([
  ["deep XML", `<orchestration_plan>${"<a>".repeat(100_000)}`],
  ["deep JSON", `{"goal":${"[".repeat(5000)}${"]".repeat(5000)}}`],
  ["long XML", XML.replace("Ship it", "x".repeat(4_000_000))],
  ["long YAML", `${YAML}#${"x".repeat(500_000)}`],
  ["many units", `${unit("a")}\n`.repeat(2001)],
  [
    "aliases",
    [..."bcdefgh"].reduce(
      (text, key, at) => `${text}${key}: &${key} [${`*${"abcdefg"[at]},`.repeat(9)}]\n`,
      "a: &a [x]\n",
    ),
  ],
])("%s is refused as bad input", (_, text) => {
  expect(() => readPlanText(text)).toThrow(expect.objectContaining({ name: "InputError" }));
});

test("in Mermaid and in text, hostile ids and labels stay text", () => {
  const hostile = 'x"]\nclick p0 call go()\n%%{init}%% <img src=x> `#1;`';
  const packages = [
    { id: "end", role: "r", objective: hostile, group: hostile },
    { id: hostile, role: "r", objective: "o\n3. fake (builder)", dependsOn: ["end"] },
  ];
  const label = String.raw`(?:[\w .,/()-]|#\d+;|<br>)+`;
  expect(print({ goal: "g", packages }, "mermaid").trimEnd().split("\n")).toEqual([
    "flowchart TD",
    expect.stringMatching(`^  subgraph g0\\["${label}"\\]$`),
    expect.stringMatching(`^    p0\\["${label}"\\]$`),
    "  end",
    expect.stringMatching(`^  p1\\["${label}"\\]$`),
    "  p0 --> p1",
  ]);
  expect(print({ goal: "g", packages }, "text").match(/^\S+/gm)).toEqual(["Goal:", "1.", "2."]);
});

test.each(["mermaid", "text"])("%s shows what a package is repeated for", (format) => {
  const packages = [
    { id: "a", role: "r", objective: "o", forEach: "src/pay" },
    { id: "b", role: "r", objective: "o", items: ["euro", "yen"] },
  ];
  expect(print({ goal: "g", packages }, format)).toMatch(/for each: src\/pay.*euro.*yen/is);
});
