import { expect, test } from "vitest";
import { builder, CHECK, changed, fix, project } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, plan, read, report, requestsOf, statuses, team, workspace } from "../support/team.ts";

const LABELS = {
  complexity: "multi-step",
  risk: "low",
  evidenceNeed: "tool-retrieval",
  decomposability: "independent",
};
const SIMPLE = { complexity: "single-step", evidenceNeed: "current-context" };
const OPEN = { complexity: "open-ended" };

const routed = (packages, labels) => call("submit_plan", plan(packages, { assessment: { ...LABELS, ...labels } }));
const delegating = (...packages) => call("submit_plan", plan(packages));
const orchestrator = (id, more) => explorer(id, { role: "orchestrator", ...more });
const explorers = (prefix, count) => Array.from({ length: count }, (_, place) => explorer(`${prefix}${place}`));
const citing = (quote) => [read(), report({ evidence: [{ claim: "It says so", source: "a.txt", quote }] })];
const named = (name) => `openai-compatible/${name}`;
const modelsOf = (requests) => [...new Set(requests.map(({ model }) => model))];
const job = (more) => ({ task: "Explain the files", workspace, policy: "recursive", ...more });

/** Runs to the end, and gives the run and its events as an admin sees them. */
async function play(parts, request, settings) {
  const stack = await startStack(team(parts), { settings });
  const { id } = await stack.run(job(request));
  const full = async (part) => (await stack.http("GET", `/v1/runs/${id}${part}?view=full`)).body;
  const [run, { events }] = await Promise.all([full(""), full("/events")]);
  const dataOf = (type) => events.filter((event) => event.type === type).map(({ data }) => data);
  return { stack, run, dataOf, refusals: dataOf("plan.rejected").map(({ reasons }) => reasons.join(" ")) };
}
const refusalsOf = (...reasons) => reasons.map((reason) => expect.stringContaining(reason));

test("003: route before spawning: a plan with no assessment starts nothing", async () => {
  const { run, refusals } = await play({ lead: [delegating(explorer("a")), routed([explorer("b")]), answer()] });
  expect(refusals).toEqual(refusalsOf("lacks complexity, risk, evidenceNeed, decomposability"));
  expect(statuses(run)).toEqual({ b: "accepted" });
});

test("003: never delegate simple low-risk requests", async () => {
  const { stack, run } = await play({ lead: [routed([explorer("a")], SIMPLE), answer()] });
  expect(run).toMatchObject({ status: "completed", packages: [], usage: { agents: 0 } });
  expect(requestsOf(stack, "lead")[1].lastText).toContain("routed direct");
});

test("003: work that is not decomposable goes to a single specialist", async () => {
  const whole = { decomposability: "not-decomposable" };
  const lead = [routed(explorers("a", 2), whole), routed([explorer("b")], whole), answer()];
  const { run, refusals } = await play({ lead });
  expect(refusals).toEqual(refusalsOf("a single worker"));
  expect(statuses(run)).toEqual({ b: "accepted" });
});

test.each(["multi-step", "open-ended"])("003: sequential work is a chain, when it is %s", async (complexity) => {
  const labels = { complexity, decomposability: "sequential" };
  const chain = [explorer("a"), explorer("b", { dependsOn: ["a"] })];
  const { run, refusals } = await play({ lead: [routed(explorers("x", 2), labels), routed(chain, labels), answer()] });
  expect(refusals).toEqual(refusalsOf("in sequence"));
  expect(statuses(run)).toEqual({ a: "accepted", b: "accepted" });
});

test("003: independent subtasks run as one parallel wave, of five at most", async () => {
  let arrived = 0;
  const readWithTheOthers = async () => {
    arrived++;
    await expect.poll(() => arrived).toBe(5);
    return read();
  };
  const worker = [readWithTheOthers, report()];
  const { run, refusals } = await play({
    lead: [routed(explorers("x", 6)), routed(explorers("a", 5)), answer()],
    worker,
  });
  expect(refusals).toEqual(refusalsOf("caps.fanout is 5"));
  expect(run).toMatchObject({ status: "completed", packages: { length: 5 } });
});

const TIERS = { modelFast: named("cheap"), modelStrong: named("dear") };
const strong = (id) => explorer(id, { tier: "strong" });

test("003: cheapest capable first, and a dearer one when that falls short", async () => {
  const escalate = call("follow_up", { package: "a", message: "Look harder.", tier: "strong" });
  const lead = [routed([strong("a")]), routed([explorer("a")]), escalate, answer()];
  const { stack, run, refusals } = await play(
    { lead, a: [report({ status: "partial" }), read(), report()] },
    {},
    TIERS,
  );
  expect(refusals).toEqual(refusalsOf("cheapest capable"));
  expect(modelsOf(requestsOf(stack, "a"))).toEqual(["cheap", "dear"]);
  expect(run.status).toBe("completed");
});

test("003: cheapest capable first holds for a child orchestrator too", async () => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const o = [delegating(strong("w")), delegating(explorer("w")), delegating(strong("v")), report()];
  const { stack, refusals } = await play({ lead, o }, {}, TIERS);
  expect(refusals).toEqual(refusalsOf("cheapest capable"));
  expect(["w", "v"].map((id) => modelsOf(requestsOf(stack, id)))).toEqual([["cheap"], ["dear"]]);
});

test("003: high risk may escalate at once", async () => {
  const { stack } = await play({ lead: [routed([strong("a")], { risk: "high" }), answer()] }, {}, TIERS);
  expect(modelsOf(requestsOf(stack, "a"))).toEqual(["dear"]);
});

test.each([
  ["V0 is for a low-risk answer from the current context", [], "V0", 0],
  ["V1 is for an answer from retrieved facts", [read()], "V1", 0],
  ["V1 is for one low-risk specialist", [routed([explorer("a")])], "V1", 0],
  ["V2 is for several agents", [routed(explorers("a", 2))], "V2", 1],
  ["V2 is for medium risk", [routed([explorer("a")], { risk: "med" })], "V2", 1],
  ["V3 is for high risk", [routed([explorer("a")], { risk: "high" })], "V3", 1],
  [
    "a milder plan does not lower the tier",
    [routed([explorer("a")], { risk: "high" }), routed([explorer("b")])],
    "V3",
    1,
  ],
])("003: %s", async (_, moves, tier, reviews) => {
  const { run, dataOf } = await play({ lead: [...moves, answer()] });
  expect(run).toMatchObject({ status: "completed", result: { verification: { tier } } });
  expect(dataOf("review.started").map((review) => review.tier)).toEqual(Array(reviews).fill(tier));
});

test("003: a code change gets a V2 review by an independent family, even when its checks pass", async () => {
  const { stack, run } = await play(
    { lead: [routed([builder("a", ["src"])]), answer()], a: [fix, report()] },
    { workspace: project, checks: [CHECK] },
    { model: named("gpt-5"), modelStrong: named("claude-opus-4") },
  );
  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass", verification: { tier: "V2" } } });
  expect(modelsOf(requestsOf(stack, "verifier"))).toEqual(["claude-opus-4"]);
});

test("003: subagent output is not truth: a quote that is not in the source is never accepted", async () => {
  const { run } = await play({ lead: [routed([explorer("a")]), answer()], a: citing("The limit is 99.") });
  expect(run).toMatchObject({ status: "partial", packages: [{ status: "failed", reason: "unbacked" }] });
});

test("003: an unresolved blocker is named, and neither taken over nor put to the user", async () => {
  const again = call("follow_up", { package: "a", message: "Again." });
  const lead = [routed([explorer("a")]), again, routed([explorer("a", { byLead: true })]), answer()];
  const { run, refusals } = await play({ lead, a: [report({ status: "blocked" })] });
  expect(refusals).toEqual(refusalsOf("does not let you take it over"));
  expect(run).toMatchObject({ status: "partial", result: { gaps: [expect.stringContaining("blocked")] } });
});

test("003: only an open-ended, decomposable subproblem recurses", async () => {
  const plans = [{}, { ...OPEN, decomposability: "not-decomposable" }].map((labels) =>
    routed([orchestrator("o")], labels),
  );
  const { run, refusals } = await play({ lead: [...plans, answer()] });
  expect(refusals).toEqual(refusalsOf("open-ended and decomposable", "open-ended and decomposable"));
  expect(run.packages).toEqual([]);
});

test("003: the parent owns the final synthesis, from its child orchestrator's report alone", async () => {
  const { stack, run } = await play({
    lead: [routed([orchestrator("o")], OPEN), answer()],
    o: [delegating(...explorers("w", 2)), report({ result: "Distilled." })],
    worker: [read(), report({ result: "Raw." })],
  });
  expect(run).toMatchObject({ status: "completed", result: { answer: "The answer." }, usage: { agents: 4 } });
  expect(statuses(run)).toEqual({ o: "accepted", "o/w0": "accepted", "o/w1": "accepted" });
  expect(requestsOf(stack, "o")[1].lastText).toContain("Raw.");
  const [, last, ...others] = requestsOf(stack, "lead");
  expect([last.text.includes("Distilled."), last.text.includes("Raw."), others]).toEqual([true, false, []]);
});

test("003: a child orchestrator has a narrower objective, and so have its workers", async () => {
  const whole = orchestrator("o", { objective: "explain the  files" });
  const lead = [routed([whole], OPEN), routed([orchestrator("o")], OPEN), answer()];
  const o = [delegating(explorer("w", { objective: "Objective <o>" })), report()];
  const { run, refusals } = await play({ lead, o });
  expect(refusals).toEqual(refusalsOf("narrower objective than the task", "has your own objective"));
  expect(statuses(run)).toEqual({ o: "accepted" });
});

test("003: a child orchestrator's scope and non-goals bind its workers", async () => {
  const { stack } = await play({
    lead: [routed([orchestrator("o", { reads: ["*.txt"], excludes: ["b.txt"] })], OPEN), answer()],
    o: [delegating(explorer("w", { reads: ["**"] })), report()],
    w: [read("src/c.ts"), read("b.txt"), read("a.txt"), report()],
  });
  const { text } = requestsOf(stack, "w").at(-1);
  expect(text).toContain("The limit is 41.");
  expect(text).not.toMatch(/back off|const c/);
});

test("003: a child orchestrator's builders write only within its own write set", async () => {
  const { run, refusals } = await play(
    {
      lead: [routed([orchestrator("o", { writes: ["src"] })], OPEN), answer()],
      o: [delegating(builder("w", ["test"])), delegating(builder("w", ["src/add.js"])), report()],
      w: [fix, report()],
    },
    { workspace: project, checks: [CHECK] },
  );
  expect(refusals).toEqual(refusalsOf("outside your own writes"));
  expect([run.status, changed(run)]).toEqual(["completed", ["src/add.js"]]);
});

test("003: a child's batches write only within its orchestrator's write set, whatever files they go through", async () => {
  const { run } = await play(
    {
      lead: [routed([orchestrator("o", { writes: ["src/name.js"] })], OPEN), answer()],
      o: [delegating(builder("w", undefined, { items: ["src/add.js"] })), report()],
      w: [read("src/add.js"), fix, report()],
    },
    { workspace: project },
  );
  expect([statuses(run)["o/w#1"], changed(run)]).toEqual(["accepted", []]);
});

test.each([
  ["max depth is 2", [orchestrator("deeper")], "caps.depth is 2"],
  ["max fanout is 5 for a child too", explorers("w", 6), "caps.fanout is 5"],
])("003: %s", async (_, packages, reason) => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const { run, refusals } = await play({ lead, o: [delegating(...packages), report()] });
  expect(refusals).toEqual(refusalsOf(reason));
  expect(statuses(run)).toEqual({ o: "accepted" });
});

test("003: max total child calls is 12, over all levels and with the verifier's", async () => {
  const { run, refusals } = await play({
    lead: [routed([orchestrator("o"), orchestrator("p", { dependsOn: ["o"] })], OPEN), answer()],
    o: [delegating(...explorers("v", 5)), report()],
    p: [delegating(...explorers("w", 5)), delegating(...explorers("w", 4)), report()],
  });
  expect(refusals).toEqual(refusalsOf("has room for 4"));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 12 } });
});

test("003: an orchestrator that waits leaves its place to its workers", async () => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const { stack, run } = await play(
    { lead, o: [delegating(...explorers("w", 2)), report()] },
    { caps: { concurrency: 1 } },
  );
  expect([run.status, run.packages.length, stack.model.mostInFlight]).toEqual(["completed", 3, 1]);
});

const rounds = (count, planOf) => explorers("r", count).map(planOf);

test("003: stop when two iterations add no evidence", async () => {
  const lead = [...rounds(4, (pkg) => routed([pkg])), answer()];
  const { run, dataOf } = await play({ lead, worker: citing("The limit is 41.") });
  expect(Object.keys(statuses(run))).toEqual(["r0", "r1", "r2"]);
  expect(dataOf("run.closing")).toEqual([{ reason: "2 rounds in a row added no evidence" }]);
  expect(run).toMatchObject({ status: "partial", result: { answer: "The answer." } });
});

test("003: an iteration that adds evidence starts the count again", async () => {
  const { run } = await play({ lead: [...rounds(4, (pkg) => routed([pkg])), answer()], r1: citing("It is set once.") });
  expect([run.status, run.packages.length]).toEqual(["completed", 4]);
});

test("003: a child orchestrator stops when two iterations add no evidence", async () => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const { run, refusals } = await play({ lead, o: [...rounds(3, (pkg) => delegating(pkg)), report()] });
  expect(refusals).toEqual(refusalsOf("added no evidence"));
  expect(statuses(run)).toEqual({ o: "accepted", "o/r0": "accepted", "o/r1": "accepted" });
});

test("003: a child orchestrator's refused plans are not iterations", async () => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const tooWide = delegating(...explorers("x", 6));
  const o = [tooWide, tooWide, delegating(explorer("v")), tooWide, tooWide, delegating(explorer("w")), report()];
  const { run } = await play({ lead, o });
  expect(statuses(run)).toEqual({ o: "accepted", "o/v": "accepted", "o/w": "accepted" });
});

test("003: a plan that the user sends back is not an iteration", async () => {
  const stack = await startStack(team({ lead: [...rounds(3, (pkg) => routed([pkg])), answer()] }));
  let run = await stack.run(job({ policy: { preset: "recursive", approvePlan: true } }));
  for (const approved of [false, false, true]) {
    await stack.http("POST", `/v1/runs/${run.id}/approvals/${run.waiting?.approval}`, { approved });
    run = await stack.settled(run);
  }
  expect(run.status).toBe("completed");
});

const MARKED = { ...TIERS, confidentialModels: [named("private")] };
const SECRET = { dataSensitivity: "confidential" };

test("003: confidential work stays on marked models", async () => {
  const { stack, run } = await play({ lead: [routed(explorers("a", 2)), answer()] }, SECRET, MARKED);
  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass" } });
  expect(modelsOf(stack.model.requests)).toEqual(["private"]);
});

test.each([
  ["accepted", []],
  ["refused", [routed([strong("x")], SECRET)]],
])(
  "003: once the lead calls work confidential, in a plan that is %s, only marked models are used",
  async (_, first) => {
    const { stack, run } = await play({ lead: [...first, routed(explorers("a", 2), SECRET), answer()] }, {}, MARKED);
    expect(run.status).toBe("completed");
    expect(modelsOf(stack.model.requests.slice(1))).toEqual(["private"]);
  },
);

test("003: confidential work is refused when no model is marked for it", async () => {
  const { stack, run } = await play({ lead: [routed([explorer("a")], SECRET), answer()] });
  expect(run).toMatchObject({ status: "failed", error: { code: "no_confidential_model" } });
  const { body } = await stack.http("POST", "/v1/runs", job(SECRET));
  expect(body.code).toBe("no_confidential_model");
  expect(stack.model.requests).toHaveLength(1);
});

test("003: confidential work cannot name a model that is not marked", async () => {
  const stack = await startStack(team(), { settings: MARKED });
  const { body } = await stack.http("POST", "/v1/runs", job({ ...SECRET, model: named("cheap") }));
  expect(body.detail).toContain("not marked for confidential work");
});

test("003: a marked model that cannot be used is reported before any work", async () => {
  const stack = await startStack(team(), { settings: { confidentialModels: ["nowhere/private"] } });
  const { body } = await stack.http("POST", "/v1/runs", job(SECRET));
  expect(body).toMatchObject({ code: "no_model", detail: expect.stringContaining("nowhere") });
});

test("003: a child's failed work keeps the run from completing, until its planner drops it", async () => {
  const lead = [routed([orchestrator("o")], OPEN), answer()];
  const failing = { lead, w: [read(), report({ status: "blocked" })] };
  const first = delegating(explorer("w"));
  expect((await play({ ...failing, o: [first, report()] })).run.status).toBe("partial");
  expect((await play({ ...failing, o: [first, delegating(explorer("v")), report()] })).run.status).toBe("completed");
});

test("003: a named role that prefers the strong model still starts on the cheapest", async () => {
  const roles = { deep: { extends: "explorer", description: "Thinks hard", tier: "strong" } };
  const lead = [routed([explorer("a", { role: "deep" })]), answer()];
  const { dataOf } = await play({ lead }, {}, { ...TIERS, roles });
  expect(dataOf("package.started")).toMatchObject([{ model: TIERS.modelFast }]);
});

test("003: the lead's new plan drops what a finished orchestrator left stuck", async () => {
  const lead = [routed([orchestrator("o")], OPEN), routed([orchestrator("o"), explorer("redo")], OPEN), answer()];
  const { run } = await play({
    lead,
    w: [read(), report({ status: "blocked" })],
    o: [delegating(explorer("w")), report()],
  });
  expect(run.status).toBe("completed");
});

test("003: every assignment has objective, scope, inputs, output, evidence, failure and the verification ban", async () => {
  const terms = { reads: ["a.txt"], excludes: ["src"], context: "Start at line 2", acceptance: ["One number"] };
  const { stack } = await play({ lead: [routed([explorer("a", terms)]), answer()] });
  const [{ text, body }] = requestsOf(stack, "a");
  expect(text).toMatch(
    /Objective <a>.*Start at line 2.*no project-wide check.*only\n- a.txt.*read\n- src.*One number/s,
  );
  const { properties } = body.tools.find((tool) => tool.function.name === "submit_report").function.parameters;
  expect(properties).toMatchObject({ status: { enum: ["complete", "partial", "blocked"] }, result: {}, evidence: {} });
});

test("003: a child orchestrator may use only its allowed subagents", async () => {
  const lead = [routed([orchestrator("o", { allowedRoles: ["Specialist"] })], OPEN), answer()];
  const o = [delegating(explorer("w")), delegating(explorer("w", { role: "specialist" })), report()];
  const { stack, run, refusals } = await play({ lead, o });
  expect(requestsOf(stack, "o")[0].text).toMatch(/only these roles\n- Specialist/);
  expect(refusals).toEqual([expect.stringMatching(/"o\/w".*specialist/i)]);
  expect(run.packages.map(({ role, status }) => `${role} ${status}`)).toEqual([
    "orchestrator accepted",
    "specialist accepted",
  ]);
});
