import { parseXml } from "@rgrove/parse-xml";
import { expect, test } from "vitest";
import { itemsReport } from "./items.ts";
import { answerReport, dispatchReport, planExport, planReport, progressExport } from "./pages.ts";

const file = { hash: "h", size: 1 };
const event = (type, data) => ({ type, data });
const finding = (criterion) => ({ severity: "major", criterion, evidence: "seen in a.ts" });
const verdict = (lens, verdict, findings = []) => event("verdict.returned", { lens, of: "answer", verdict, findings });

const item = (id, more = {}, spec = {}) => ({
  spec: { id, role: "builder", objective: `Build ${id}`, ...spec },
  status: "accepted",
  inPlan: true,
  agent: id,
  report: { status: "complete", result: `Built ${id}` },
  edits: [],
  ...more,
});

const dossier = (more = {}, result = {}) => ({
  run: {
    title: "Add login",
    status: "partial",
    result: {
      answer: "Login works.",
      citations: [{ claim: "Tokens expire", source: "a.ts:3", backing: "quote found" }],
      gaps: ["No logout."],
      warnings: [],
      next: ["Add logout."],
      verification: { checked: [], notChecked: ["No check was run."] },
      ...result,
    },
  },
  contract: { goal: "Let users in" },
  items: [],
  changes: [],
  rejected: [],
  events: [],
  ...more,
});

const sectionOf = (page, heading) => page.split(`\n## ${heading}\n\n`)[1].split("\n## ")[0].trim();
const childrenOf = (node, name) => node.children.filter((child) => child.name === name);

test("001: the result lists items with status and artifacts, combined artifacts, warnings and next steps", () => {
  const items = [
    item("1", { edits: [{ path: "a.ts", before: null, after: file }] }),
    item("2", { status: "failed", report: undefined, detail: "it looped" }),
  ];
  expect(itemsReport(dossier({ items, changes: [{ path: "a.ts" }] }))).toBe(`<orchestration_result>
  <summary>Login works.</summary>
  <completed_items>
    <item id="1" sub_agent="builder" status="success">
      <output_summary>Built 1</output_summary>
      <artifacts>
        <artifact path="a.ts" action="created"/>
      </artifacts>
    </item>
    <item id="2" sub_agent="builder" status="failed">
      <output_summary>it looped</output_summary>
      <artifacts/>
    </item>
  </completed_items>
  <combined_artifacts>
    <artifact path="a.ts" source="item-1"/>
  </combined_artifacts>
  <warnings>
    - No logout.
    - No check was run.
  </warnings>
  <next_steps>
    - Add logout.
  </next_steps>
</orchestration_result>
`);
});

test("001: the result is well formed whatever the text holds", () => {
  const markup = `"'</summary><x>&amp; ]]> <!--\n\t😀`;
  const answer = `${markup}\0\x1b\ud800\uffff`;
  const { root } = parseXml(itemsReport(dossier({ items: [item(markup)] }, { answer, gaps: [answer] })));
  expect(childrenOf(root, "summary")[0].text).toBe(`${markup}${"\uFFFD".repeat(4)}`);
  expect(childrenOf(childrenOf(root, "completed_items")[0], "item")[0].attributes.id).toBe(markup);
});

test("002: the return reports findings accepted and rejected, conflicts, decisions, commands, evidence and risks", () => {
  const page = dispatchReport(
    dossier({
      rejected: [{ finding: "uses tabs", why: "The project does." }],
      events: [
        event("tool.finished", { agent: "a", package: "api", tool: "run_command", target: "ls | wc", ok: true }),
        event("changes.conflicted", { conflicts: [{ path: "a.ts", between: ["api", "ui"] }] }),
        verdict("code", "fail", [finding("Uses tabs"), finding("No expiry")]),
        event("repair.started", { repair: 1 }),
        event("check.finished", { command: "npm test", tree: "merged", passed: false }),
        verdict("code", "pass"),
      ],
    }),
  );
  expect(sectionOf(page, "Findings accepted")).toBe(
    "- major: No expiry: seen in a.ts (code, of the whole result; reviewed again since)",
  );
  expect(sectionOf(page, "Findings rejected")).toBe("- uses tabs: The project does.");
  expect(sectionOf(page, "Conflicts")).toBe("- a.ts, between api and ui");
  expect(sectionOf(page, "Decisions")).toBe("- Started repair 1.");
  expect(sectionOf(page, "Commands")).toContain(
    "| ls \\| wc | api | ran |\n| npm test | the service, on the merged files | failed |",
  );
  expect(sectionOf(page, "Evidence")).toBe("- Tokens expire (a.ts:3, quote found)");
  expect(sectionOf(page, "Remaining risks")).toBe("- No logout.\n- No check was run.");
});

test.each([dispatchReport, planExport])("002: fallback and role coverage are recorded: %o", (write) => {
  const page = write(
    dossier({
      items: [item("a"), item("b", { byPeer: true }), item("c", { byLead: true })],
      events: [
        event("package.overflowed", { package: "b", to: "peer" }),
        event("review.started", { lens: "spec", of: "answer" }),
      ],
    }),
  );
  expect(sectionOf(page, "Role coverage").split("\n").slice(2)).toEqual([
    "| builder | agent | a |",
    "| builder | peer command | b |",
    "| builder | bounded pass | c |",
    "| spec review | agent | the whole result |",
  ]);
  expect(sectionOf(page, "Fallbacks")).toMatch(/^- b .*peer command: its claims have no receipts/);
});

test.each([
  [[event("memory.loaded", { notes: [] })], "- memory hints: none"],
  [[event("memory.loaded", { notes: ["auth.md"] })], "- memory hints: auth.md"],
  [[], "- No memory was loaded."],
])('002: the notes that were loaded are recorded, or "memory hints: none": %j', (events, line) => {
  expect(sectionOf(dispatchReport(dossier({ events })), "Memory")).toBe(line);
});

test("002: a return cannot break out of its row of the dispatch table", () => {
  const report = { result: "a | b\n## Blockers\n<img> \x1b[2J" };
  const page = progressExport(dossier({ items: [item("a", { report })] }));
  expect(sectionOf(page, "Dispatch table").split("\n")[2]).toBe(
    "| a | builder | agent |  |  | accepted | a \\| b ## Blockers \\<img> \\[2J |",
  );
});

test("004: the plan gives its risk class, roster, phases, checkpoints, open questions and units", () => {
  const page = planReport(
    dossier({
      contract: { goal: "g", riskClass: "elevated", openQuestions: ["Which database?"] },
      items: [
        item("docs", {}, { dependsOn: ["api"] }),
        item("api", {}, { mergeOrder: 1, review: "per-unit", writes: ["a.ts"] }),
        item("ui"),
        item("dropped", { inPlan: false }),
      ],
      events: [
        event("verdict.returned", { lens: "skeptic", of: "unit", package: "api", verdict: "pass", findings: [] }),
      ],
    }),
  );
  expect(sectionOf(page, "Risk class")).toBe("elevated");
  expect(sectionOf(page, "Roster")).toContain("- builder, for api: Build api");
  expect(sectionOf(page, "Phases")).toBe(
    "- Phase 1 (parallel): api (builder), ui (builder)\n- Phase 2 (sequential): docs (builder)",
  );
  expect(sectionOf(page, "Skeptic checkpoints")).toContain("| unit api | skeptic | pass | 0 of 0 |");
  expect(sectionOf(page, "Open questions")).toBe("- Which database?");
  expect(sectionOf(page, "Units")).toContain("| api | 1 | per-unit |  | a.ts |  | accepted |");
});

test("003: the one answer names what is unresolved", () => {
  expect(answerReport(dossier().run)).toBe(
    "Login works.\n\n## Caveats\n\n- No logout.\n- No check was run.\n\n## Next\n\n- Add logout.\n",
  );
});
