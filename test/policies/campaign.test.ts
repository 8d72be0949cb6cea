import { expect, test } from "vitest";
import { builder, CHECK, changed, edit, fix, project, write } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, gate, never, plan, report, statuses, verdict } from "../support/team.ts";
import { askedOf, builds, cast, dataOf, download, fails, inTurn, speakers, specification, submits } from "./cast.ts";

const campaign = (more) => ({ task: "Add the command", workspace: project, policy: "campaign", ...more });
const units = (more) => ["a", "b"].map((id) => builder(id, [`${id}.js`], more));
const building = { a: builds("a.js", "first unit\n"), b: builds("b.js", "second unit\n") };
const fixing = { a: [fix, report()] };
const atomic = (more) => plan([builder("a", ["src"])], { design: "Flip the sign.", riskClass: "low", ...more });
const sketch = (more) => plan(units(), { design: "Two modules, one interface.", riskClass: "elevated", ...more });
const reviews = async (stack, run) =>
  (await dataOf(stack, run, "review.started")).map((data) => `${data.lens} of ${data.package ?? data.of}`);

test("004: architect, skeptic, planner, then two engineers side by side and one integration skeptic", async () => {
  const held = gate();
  const engineers = units({ role: "engineer", review: "integration" });
  const script = cast({
    architect: [submits(sketch())],
    planner: [submits(plan(engineers, { riskClass: "elevated" }))],
    a: [held.before(building.a[0]), report()],
    b: [held.before(building.b[0]), report()],
  });
  const roles = { engineer: { extends: "builder", description: "Builds one unit" } };
  const stack = await startStack(script, { settings: { roles } });
  const started = await stack.submit(campaign());
  await expect.poll(() => speakers(stack).slice(3).toSorted()).toEqual(["a", "b"]);
  held.open();
  const run = await stack.settled(started);

  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass" }, usage: { agents: 6 } });
  expect(speakers(stack).slice(0, 3)).toEqual(["architect", "skeptic", "planner"]);
  expect(await reviews(stack, run)).toEqual(["skeptic of design", "skeptic of answer"]);
  for (const part of ["skeptic", "planner", "a", "b"])
    expect(askedOf(stack, part)[0].text).toContain("Two modules, one interface.");
  expect(askedOf(stack, "skeptic")[1].text).toMatch(/\+first unit.*\+second unit/s);
  expect(askedOf(stack, "lead")).toHaveLength(1);
  expect(await download(stack, run, "report")).toMatch(/elevated.*engineer/is);
});

test("004: the planner is skipped for one atomic unit, but the skeptic is not", async () => {
  const stack = await startStack(cast({ architect: [submits(atomic())], ...fixing }));
  expect((await stack.run(campaign({ checks: [CHECK] }))).status).toBe("completed");
  expect(speakers(stack).join(" ")).toBe("architect skeptic a a lead");
});

test("004: a design that fails its review goes back to the architect before any planner or worker", async () => {
  const architect = [submits(atomic({ design: "Guess." })), submits(atomic())];
  const stack = await startStack(cast({ architect, skeptic: [fails("It is a guess"), verdict()], ...fixing }));
  expect((await stack.run(campaign())).status).toBe("completed");
  expect(speakers(stack).join(" ")).toBe("architect skeptic architect skeptic a a lead");
  expect(askedOf(stack, "architect")[1].lastText).toContain("It is a guess");
  expect(askedOf(stack, "skeptic")[1].lastText).toContain("Flip the sign.");
});

test("004: a design that keeps failing is put to a person, whose word reaches architect and skeptic", async () => {
  const skeptic = [fails("No rollback"), fails("No rollback"), verdict()];
  const stack = await startStack(cast({ architect: [submits(atomic())], skeptic, ...fixing }));
  const run = await stack.run(campaign());
  expect(run).toMatchObject({
    packages: [],
    waiting: { stuck: true, message: expect.stringContaining("No rollback") },
  });
  await stack.reply(run, "We can do without one");
  expect((await stack.settled(run)).status).toBe("completed");
  for (const part of ["architect", "skeptic"]) expect(askedOf(stack, part)[2].lastText).toContain("do without one");
});

test("004: the planner cannot replace the reviewed design, drop its checks or lower its risk", async () => {
  const planner = [submits(atomic({ design: "Something else.", riskClass: "trivial" }))];
  const stack = await startStack(cast({ architect: [submits(sketch({ checks: [CHECK] }))], planner, ...fixing }));
  const run = await stack.run(campaign());
  expect(askedOf(stack, "a")[0].text).toContain("Two modules, one interface.");
  expect(askedOf(stack, "a")[0].text).not.toContain("Something else.");
  expect(run.result).toMatchObject({ checks: [{ command: CHECK, passed: true }], verification: { tier: "V2" } });
});

test("004: a planner whose plans keep being refused ends the run with no work started", async () => {
  const planner = [submits(plan(units({ dependsOn: ["a"] })))];
  const stack = await startStack(cast({ architect: [submits(sketch())], planner }));
  expect(await stack.run(campaign())).toMatchObject({ status: "failed", packages: [], error: { code: "no_plan" } });
  expect(askedOf(stack, "planner")[1].lastText).toContain("cycle");
});

test.each([
  ["trivial", "a a lead"],
  ["low", "a a lead"],
  ["elevated", "a a lead skeptic"],
  [undefined, "a a lead skeptic"],
  ["elevated+cleanup", "a a lead skeptic cleanup"],
])("004: the risk class %s decides what follows the work", async (riskClass, expected) => {
  const stack = await startStack(cast({ ...fixing, cleanup: [report()] }));
  const run = await stack.run(campaign({ checks: [CHECK], plan: atomic({ riskClass }) }));
  expect(run.status).toBe("completed");
  expect(speakers(stack).join(" ")).toBe(expected);
});

test("004: new files make a change elevated, whatever its plan said", async () => {
  const stack = await startStack(cast(building));
  const run = await stack.run(campaign({ plan: plan(units(), { riskClass: "trivial" }) }));
  expect(await reviews(stack, run)).toEqual(["skeptic of answer"]);
});

const cleaned = campaign({ checks: [CHECK], plan: atomic({ riskClass: "elevated+cleanup" }) });
const tidies = (sum) => [edit("src/add.js", "a + b", sum), report()];

test("004: a cleanup is reviewed and checked, and then is part of the change", async () => {
  const stack = await startStack(cast({ ...fixing, cleanup: tidies("b + a") }));
  const run = await stack.run(cleaned);
  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass", checks: [{ passed: true }] } });
  expect(await reviews(stack, run)).toEqual(["skeptic of answer", "skeptic of cleanup"]);
  expect(await download(stack, run, "patch")).toContain("b + a");
});

test.each([
  ["breaks a check", { cleanup: tidies("a * b") }],
  ["fails its review", { cleanup: tidies("b + a"), skeptic: inTurn(verdict(), fails("Needless")) }],
  ["gives up", { cleanup: [tidies("b + a")[0], report({ status: "blocked" })] }],
])("004: a cleanup that %s is dropped, and the reviewed change stands", async (_, parts) => {
  const stack = await startStack(cast({ ...fixing, ...parts }));
  const run = await stack.run(cleaned);
  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass", checks: [{ passed: true }] } });
  expect(run.result.findings).toEqual([]);
  expect(statuses(run).cleanup).not.toBe("accepted");
  expect(await download(stack, run, "patch")).toContain("a + b");
});

test("004: a message during the cleanup stops it, and the lead is heard again", async () => {
  const lead = [answer(), answer({ answer: "Shorter." })];
  const stack = await startStack(cast({ ...fixing, lead, cleanup: inTurn(never, report()) }));
  const run = await stack.submit(cleaned);
  await expect.poll(() => speakers(stack)).toContain("cleanup");
  await stack.reply(run, "Be brief");
  expect(await stack.settled(run)).toMatchObject({ status: "completed", result: { answer: "Shorter.", gaps: [] } });
});

const line = (id, order, more) =>
  JSON.stringify({
    unit_slug: id,
    merge_order: order,
    skeptic_strategy: "per-unit",
    depends_on: [],
    description: `Objective <${id}>`,
    acceptance_criteria: [`Criterion of ${id}`],
    files_in_scope: [`${id}.js`],
    ...more,
  });
const jsonl = (...lines) => campaign({ plan: lines.join("\n") });

test("004: JSONL units go in, skip the planners, and merge in merge_order", async () => {
  const stack = await startStack(cast(building));
  const run = await stack.run(jsonl(line("a", 2), line("b", 1)));
  expect(run.status).toBe("completed");
  expect(await dataOf(stack, run, "changes.merged")).toEqual([{ packages: ["b", "a"], files: 2 }]);
  expect(askedOf(stack, "a")[0].text).toContain("Criterion of a");
  expect(speakers(stack)).not.toContain("architect");
});

test("004: one line of JSONL is a plan too, and its unit writes only its files_in_scope", async () => {
  const stack = await startStack(cast({ a: [write("b.js", "stray\n"), ...building.a] }));
  const run = await stack.run(jsonl(line("a", 1)));
  expect(run.status).toBe("completed");
  expect(changed(run)).toEqual(["a.js"]);
});

test("004: units that share a file take turns in merge_order, and have one integration skeptic", async () => {
  const shared = { files_in_scope: ["src/name.js"] };
  const renames = (from, to) => [edit("src/name.js", from, to), report()];
  const stack = await startStack(cast({ b: renames("old", "newer"), a: renames("newer", "newest") }));
  const run = await stack.run(jsonl(line("a", 2, shared), line("b", 1, shared)));
  expect(speakers(stack).join(" ")).toBe("b b a a lead skeptic");
  expect(await download(stack, run, "patch")).toContain("newest");
});

test("004: independent units get a skeptic each, side by side, and none on top", async () => {
  const held = gate();
  const stack = await startStack(cast({ ...building, skeptic: [held.before(verdict())] }));
  const run = await stack.submit(jsonl(line("a", 1), line("b", 2)));
  await expect.poll(() => askedOf(stack, "skeptic")).toHaveLength(2);
  expect(statuses(await stack.get(run))).toEqual({ a: "running", b: "running" });
  held.open();
  expect((await stack.settled(run)).status).toBe("completed");
  expect((await reviews(stack, run)).toSorted()).toEqual(["skeptic of a", "skeptic of b"]);
});

test.each([
  ["ask for it", { skeptic_strategy: "integration" }],
  ["depend on each other", { depends_on: ["a"] }],
])("004: units that %s get one integration skeptic, never stacked ones", async (_, more) => {
  const stack = await startStack(cast(building));
  const run = await stack.run(jsonl(line("a", 1), line("b", 2, more)));
  expect(run.status).toBe("completed");
  expect(await reviews(stack, run)).toEqual(["skeptic of answer"]);
});

test("004: a unit whose finding survives its repair is put to a person", async () => {
  const stack = await startStack(cast({ a: [...building.a, ...builds("a.js")], skeptic: [fails("It leaks")] }));
  const run = await stack.run(jsonl(line("a", 1)));
  expect(run.waiting).toMatchObject({ stuck: true, message: expect.stringContaining("It leaks") });
  await stack.reply(run, "Hand over what there is");
  expect(await stack.settled(run)).toMatchObject({ status: "partial", result: { verdict: "fail" } });
});

test("004: a unit's skeptic hears what a person said about its finding", async () => {
  const a = [...building.a, ...builds("a.js"), report()];
  const skeptic = [fails("It leaks"), fails("It leaks"), verdict()];
  const lead = [call("follow_up", { package: "a", message: "Hand it in as it is" }), answer()];
  const stack = await startStack(cast({ a, skeptic, lead }));
  const run = await stack.run(jsonl(line("a", 1)));
  await stack.reply(run, "That leak is intended");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(askedOf(stack, "skeptic")[2].lastText).toContain("That leak is intended");
});

test("004: a rejection of the planner's plan goes to the planner, and the design stands", async () => {
  const stack = await startStack(cast({ architect: [submits(sketch())], planner: [submits(sketch())] }));
  const run = await stack.run(campaign({ policy: { preset: "campaign", approvePlan: true } }));
  const rejection = { approved: false, reason: "One at a time" };
  await stack.http("POST", `/v1/runs/${run.id}/approvals/${run.waiting.approval}`, rejection);
  expect((await stack.settled(run)).waiting.reason).toBe("approval");
  expect(speakers(stack).join(" ")).toBe("architect skeptic planner planner");
  expect(askedOf(stack, "planner")[1].lastText).toContain("One at a time");
});

test("004: with no agents allowed, every part is still played, as a pass", async () => {
  const planner = [submits(plan(units({ review: "per-unit" })))];
  const stack = await startStack(cast({ architect: [submits(sketch())], planner, ...building }));
  const run = await stack.run(campaign({ caps: { agents: 0 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 0 } });
  expect(speakers(stack).join(" ")).toBe("architect skeptic planner a a skeptic b b skeptic lead");
});

test.each([
  ["blocker", "partial"],
  ["major", "partial"],
  ["minor", "completed"],
])("004: with an open %s finding the run is %s", async (severity, status) => {
  const skeptic = [verdict({ findings: [{ severity, criterion: "Soundness", evidence: "Seen" }] })];
  const stack = await startStack(cast({ ...fixing, skeptic }));
  expect((await stack.run(campaign({ plan: atomic({ riskClass: "elevated" }) }))).status).toBe(status);
});

test("004: high stakes get correctness, security and performance in parallel, and any one can block", async () => {
  const held = gate();
  const passes = [held.before(verdict())];
  const security = [held.before(fails("Open to all")), verdict()];
  const stack = await startStack(cast({ ...building, correctness: passes, security, performance: passes }));
  const run = await stack.submit(
    campaign({ plan: plan(units({ review: "per-unit" }), { assessment: { risk: "high" } }) }),
  );
  const lenses = ["correctness", "performance", "security"];
  await expect.poll(() => speakers(stack).slice(5).toSorted()).toEqual(lenses);
  for (const lens of lenses) expect(askedOf(stack, lens)[0].text).toMatch(/\+first unit.*\+second unit/s);
  held.open();
  expect(await stack.settled(run)).toMatchObject({ status: "completed", result: { verification: { tier: "V3" } } });
  expect(askedOf(stack, "lead")[1].lastText).toContain("Open to all");
  expect(askedOf(stack, "skeptic")).toEqual([]);
});

const openQuestions = ["Which database?", "Which port?"];

test.each([
  ["architect", "architect"],
  ["planner", "architect skeptic planner"],
])("004: the %s's open questions stop the run until a person answers", async (part, before) => {
  const parts = { architect: [submits(sketch())], planner: [submits(sketch())], ...building };
  const stack = await startStack(cast({ ...parts, [part]: [submits(sketch({ openQuestions })), submits(sketch())] }));
  const run = await stack.run(campaign());
  expect(run).toMatchObject({ packages: [], waiting: { reason: "question", message: openQuestions.join("\n") } });
  expect(speakers(stack).join(" ")).toBe(before);
  await stack.reply(run, "SQLite, on 8080");
  expect((await stack.settled(run)).status).toBe("completed");
  for (const hearer of [part, "planner", "lead"])
    expect(askedOf(stack, hearer).at(-1).text).toContain("SQLite, on 8080");
});

test("004: the answers to a given plan's open questions reach its workers", async () => {
  const stack = await startStack(cast(fixing));
  const run = await stack.run(campaign({ plan: atomic({ openQuestions }) }));
  expect(run.status).toBe("waiting");
  expect(speakers(stack)).toEqual([]);
  await stack.reply(run, "SQLite, on 8080");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(askedOf(stack, "a")[0].text).toMatch(/SQLite, on 8080.*Which database/);
});

test("004: architect and planner can read but not write", async () => {
  const tries = [call("write_file", { path: "x.js", content: "x" }), submits(sketch())];
  const stack = await startStack(cast({ architect: tries, planner: tries, ...building }));
  expect(changed(await stack.run(campaign()))).toEqual(["a.js", "b.js"]);
  for (const part of ["architect", "planner"]) expect(askedOf(stack, part)[1].lastText).toContain("no such tool");
});

const SPECIFICATION = specification("004_da730bc4654e5be6");

test.skipIf(!SPECIFICATION)("004: the document's own units run", async () => {
  const lines = SPECIFICATION.split("\n").filter((text) => text.startsWith("{"));
  const given = lines.map((text) => JSON.parse(text));
  const worker = ({ text, turn }) =>
    builds(given.find(({ description }) => text.includes(description)).files_in_scope[0])[turn - 1];
  const stack = await startStack(cast({ worker }));
  const run = await stack.run(jsonl(...lines));
  expect(run.status).toBe("completed");
  expect(changed(run)).toEqual(given.flatMap((unit) => unit.files_in_scope));
  expect((await reviews(stack, run)).toSorted()).toEqual(given.map((unit) => `skeptic of ${unit.unit_slug}`));
});

test("004: a check that the design is to mend binds, though the planner leaves that out", async () => {
  const architect = [submits(sketch({ checks: [CHECK], fixesChecks: true, constraints: ["Keep the names"] }))];
  const stack = await startStack(cast({ architect, planner: [submits(plan(units()))], ...building }));
  const run = await stack.run(campaign({ policy: { preset: "campaign", repairs: 0 } }));
  expect(run).toMatchObject({ status: "partial", result: { checks: [{ command: CHECK, passed: false }] } });
  expect(askedOf(stack, "a")[0].text).toContain("Keep the names");
});

test("004: the planner hears the skeptic's lesser findings, and cannot lower a class that was not stated", async () => {
  const findings = [{ severity: "minor", criterion: "Nothing tests both together", evidence: "The plan" }];
  const parts = { architect: [submits(sketch({ riskClass: undefined }))], skeptic: [verdict({ findings }), verdict()] };
  const stack = await startStack(cast({ ...parts, planner: [submits(atomic({ riskClass: "trivial" }))], ...fixing }));
  const run = await stack.run(campaign({ checks: [CHECK] }));
  expect(askedOf(stack, "planner")[0].text).toContain("Nothing tests both together");
  expect(await reviews(stack, run)).toEqual(["skeptic of design", "skeptic of answer"]);
});

test("004: a unit that a later plan builds on an earlier one gets the integration review", async () => {
  const [a, b] = units({ review: "per-unit" });
  const lead = [submits(plan([{ ...b, dependsOn: ["a"] }])), answer()];
  const stack = await startStack(cast({ lead, ...building }));
  const run = await stack.run(campaign({ plan: plan([a]) }));
  expect(await reviews(stack, run)).toEqual(["skeptic of a", "skeptic of answer"]);
  const exported = JSON.parse(await download(stack, run, "plan"));
  expect(
    exported.packages.map(({ id }) => id),
    "its export stands alone",
  ).toEqual(["a", "b"]);
});

test("004: workers of a later plan still get the design", async () => {
  const [a, b] = units();
  const stack = await startStack(cast({ lead: [submits(plan([b])), answer()], ...building }));
  await stack.run(campaign({ plan: plan([a], { design: "Two modules, one interface." }) }));
  expect(askedOf(stack, "b")[0].text).toContain("Two modules, one interface.");
});

test("004: a failed final review is not escaped by dropping the one unit that had no skeptic", async () => {
  const [a, b] = units({ review: "per-unit" });
  const afterReview = inTurn(submits(plan([a])), answer());
  const lead = (request) => (request.text.includes("review failed your answer") ? afterReview(request) : answer());
  const parts = { ...building, b: [building.b[0], report({ status: "blocked" })] };
  const skeptic = ({ text }) => (text.includes("The unit's objective") ? verdict() : fails("The answer is wrong"));
  const stack = await startStack(cast({ ...parts, lead, skeptic }));
  const run = await stack.run(campaign({ plan: plan([a, b]) }));
  expect(run).toMatchObject({ status: "partial", result: { verdict: "fail" } });
});
