import { expect, test } from "vitest";
import { builder, CHECK, changed, fix, project, write } from "../support/builders.ts";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, gate, plan, read, report, requestsOf, statuses, team, verdict } from "../support/team.ts";

const PROMPTS = { spec: "Your part is the specification", code: "Your part is the code", reflector: "the reflector" };
const lensOf = ({ messages }) => Object.keys(PROMPTS).find((lens) => messages[0].content.includes(PROMPTS[lens]));
const reviewsBy = (stack, lens) => requestsOf(stack, "verifier").filter((request) => lensOf(request) === lens);

/** As `team`, with a part for each reviewer. By default the package `a` mends the project. */
function gatedTeam(parts = {}) {
  const verifier = (request) => team({ verifier: parts[lensOf(request)] })(request);
  return team({ a: [fix, report()], verifier, ...parts });
}

const job = (packages = [builder("a", ["src"])], more = {}) => ({
  task: "Fix add",
  workspace: project,
  checks: [CHECK],
  plan: plan(packages),
  policy: "gated",
  ...more,
});
const looking = (packages, more) => job(packages, { checks: undefined, ...more });
const failing = (criterion) =>
  verdict({ verdict: "fail", findings: [{ severity: "major", criterion, evidence: "Seen in the diff" }] });
const dataOf = async (stack, run, type) => (await stack.events(run, type)).map(({ data }) => data);
const order = async (stack, run, ...types) =>
  (await stack.events(run))
    .filter(({ type }) => types.includes(type))
    .map(({ type, data }) => `${data.lens ?? data.package} ${type.split(".")[1]}`);

test("002: after implementation, the spec and code reviews run side by side, and then the reflector", async () => {
  const held = gate();
  const passing = (uncertainty) => [held.before(verdict({ uncertainty }))];
  const stack = await startStack(gatedTeam({ spec: passing("Doubt of spec"), code: passing("Doubt of code") }));
  const submitted = await stack.submit(job());
  await expect.poll(() => requestsOf(stack, "verifier").map(lensOf).sort()).toEqual(["code", "spec"]);
  held.open();
  const run = await stack.settled(submitted);

  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass", verification: { tier: "V2" } } });
  expect(run.usage.agents).toBe(4);
  const steps = await order(stack, run, "review.started", "verdict.returned");
  expect(steps.slice(4)).toEqual(["reflector started", "reflector returned"]);
  for (const doubt of ["Doubt of spec", "Doubt of code"])
    expect(reviewsBy(stack, "reflector")[0].text).toContain(doubt);
});

test("002: the review gates are independent of the builder's account and of each other", async () => {
  const stack = await startStack(
    gatedTeam({ a: [fix, report({ result: "Trust me." })], spec: [verdict({ uncertainty: "Doubt of spec" })] }),
  );
  await stack.run(job(undefined, { caps: { concurrency: 1 } }));
  expect(requestsOf(stack, "verifier").map(lensOf)).toEqual(["spec", "code", "reflector"]);
  const [code] = reviewsBy(stack, "code");
  expect(code.text).toContain("a + b");
  expect(code.text).not.toMatch(/Trust me|Doubt of spec/);
});

test("002: work that changes nothing passes no gate", async () => {
  const stack = await startStack(gatedTeam());
  const run = await stack.run(looking([explorer("x"), explorer("y")]));
  expect(run).toMatchObject({ status: "completed", result: { verification: { tier: "V1" } } });
  expect(requestsOf(stack, "verifier")).toEqual([]);
});

test("002: findings are repaired, and both reviews see the repair before the reflector is asked", async () => {
  const stack = await startStack(
    gatedTeam({
      lead: [answer(), call("follow_up", { package: "a", message: "Rename it." }), answer()],
      a: [fix, report(), write("src/name.js", 'export const name = "new";\n'), report()],
      code: [failing("The name is stale"), verdict()],
    }),
  );
  const run = await stack.run(job());
  expect(run).toMatchObject({ status: "completed", result: { verdict: "pass" } });
  expect(changed(run)).toEqual(["src/add.js", "src/name.js"]);
  expect(requestsOf(stack, "lead")[1].lastText).toContain("The name is stale");
  for (const lens of ["spec", "code"]) expect(reviewsBy(stack, lens)[1].lastText).toContain('"new"');
  expect(reviewsBy(stack, "reflector").map(({ text }) => text.includes('"new"'))).toEqual([true]);
  expect(run.usage.agents).toBe(4);
});

test("002: final acceptance is blocked until cross-review passes", async () => {
  const stack = await startStack(gatedTeam({ spec: ({ turn }) => failing(`Criterion ${turn}`) }));
  const run = await stack.run(job());
  expect(run).toMatchObject({ status: "partial", result: { verdict: "fail" } });
  expect(run.result.gaps).toEqual([expect.stringContaining("Criterion 3")]);
  expect(await dataOf(stack, run, "repair.started")).toHaveLength(2);
  expect(reviewsBy(stack, "reflector")).toEqual([]);
});

test("002: a review that gives no verdict is not made up for by the other's pass", async () => {
  const stack = await startStack(gatedTeam({ code: [{ status: 400, body: { error: { message: "No." } } }] }));
  const run = await stack.run(job());
  expect(run.status).toBe("partial");
  expect(run.result.verdict).toBeUndefined();
  expect(run.result.gaps).toEqual([expect.stringContaining("Not verified")]);
  expect(reviewsBy(stack, "reflector")).toEqual([]);
});

test.each([
  ["fails it", failing("No evidence"), "No evidence"],
  ["passes it with risk", verdict({ verdict: "pass_with_risk" }), "the reflector did not pass it outright"],
])("002: final acceptance is blocked until the reflector returns PASS: it %s", async (_, ruling, gap) => {
  const stack = await startStack(gatedTeam({ reflector: [ruling] }));
  const run = await stack.run(job());
  expect(run.status).toBe("partial");
  expect(run.result.gaps).toEqual([expect.stringContaining(gap)]);
});

test("002: what the reflector sends back goes through every gate again", async () => {
  const stack = await startStack(gatedTeam({ reflector: [failing("No evidence"), verdict()] }));
  const run = await stack.run(job());
  expect(run.status).toBe("completed");
  const lenses = (await dataOf(stack, run, "review.started")).map(({ lens }) => lens);
  expect(lenses).toEqual(["spec", "code", "reflector", "spec", "code", "reflector"]);
});

test("002: work that is still stuck after its follow-up waits for the user, whose reply reaches the lead", async () => {
  const blocked = report({ status: "blocked" });
  const lead = [
    call("follow_up", { package: "x", message: "Try again." }),
    call("follow_up", { package: "x", message: "Look in src.", tier: "strong" }),
    answer(),
  ];
  const stack = await startStack(gatedTeam({ lead, x: [blocked, blocked, read("src/add.js"), report()] }));
  const waiting = await stack.run(looking([explorer("x")]));
  expect(waiting.waiting).toMatchObject({ reason: "question", stuck: true, message: expect.stringContaining('"x"') });
  expect(requestsOf(stack, "lead")).toHaveLength(1);

  await stack.reply(waiting, "It is in src.");
  const run = await stack.settled(waiting);
  expect(run.status).toBe("completed");
  expect(requestsOf(stack, "lead")[1].lastText).toContain("It is in src.");
});

test("002: the user is asked once about stuck work, and can have the run go on without it", async () => {
  const held = gate();
  const lead = [call("wait"), answer()];
  const stack = await startStack(
    gatedTeam({ lead, x: [report({ status: "blocked" })], y: [held.before(read("src/add.js")), report()] }),
  );
  const policy = { preset: "gated", followUps: 0 };
  const waiting = await stack.run(looking([explorer("x"), explorer("y")], { policy }));
  await stack.reply(waiting, "Leave it.");
  await expect.poll(() => requestsOf(stack, "lead")).toHaveLength(1);
  held.open();
  const run = await stack.settled(waiting);
  expect(run.status).toBe("partial");
  expect(statuses(run)).toEqual({ x: "blocked", y: "accepted" });
  expect(await dataOf(stack, run, "run.waiting")).toHaveLength(1);
});

test("002: a subagent is a reader unless a write set is assigned", async () => {
  const stack = await startStack(gatedTeam({ x: [read("src/add.js"), fix, report()] }));
  expect(changed(await stack.run(looking([explorer("x")])))).toEqual([]);
  const { status, body } = await stack.http("POST", "/v1/runs", looking([explorer("x", { writes: ["src"] })]));
  expect([status, body.detail]).toEqual([400, expect.stringContaining("only a builder can write")]);
});

test.each([
  ["overlap", ["src"], ["a started", "a accepted", "b started"]],
  ["are not given", undefined, ["a started", "a accepted", "b started"]],
  ["are disjoint", ["src/name.js"], ["a started", "b started"]],
])("002: writers are serialized unless their write sets are disjoint: they %s", async (_, writes, expected) => {
  const stack = await startStack(gatedTeam({ b: [write("src/name.js", "export {};\n"), report()] }));
  const run = await stack.run(job([builder("a", ["src/add.js"]), builder("b", writes)]));
  expect(run.status).toBe("completed");
  expect((await order(stack, run, "package.started", "package.accepted")).slice(0, expected.length)).toEqual(expected);
});

test("002: with the pool exhausted and no peer, work falls back to a bounded pass, and the gates keep their seats", async () => {
  const stack = await startStack(gatedTeam());
  const run = await stack.run(job([builder("a", ["src"]), explorer("x")], { caps: { agents: 4 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 4 } });
  expect(await dataOf(stack, run, "package.overflowed")).toEqual([{ package: "x", to: "pass" }]);
  expect((await dataOf(stack, run, "review.started")).map(({ agent }) => agent)).toEqual(["spec", "code", "reflector"]);
});

test("002: with no subagents, the same roles are emulated as separate bounded passes", async () => {
  const stack = await startStack(gatedTeam());
  const run = await stack.run(job(undefined, { caps: { agents: 0 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 0 } });
  const agents = (await dataOf(stack, run, "review.started")).map(({ agent }) => agent);
  expect(agents).toEqual(["pass-spec", "pass-code", "pass-reflector"]);
  expect(requestsOf(stack, "verifier").map(({ turn }) => turn)).toEqual([1, 1, 1]);
  expect(stack.model.mostInFlight).toBe(1);
});

test("002: only a bounded summary is passed on, and never a transcript", async () => {
  const a = [{ ...read("src/name.js"), content: "Thinking aloud." }, report({ result: "Long. ".repeat(20_000) })];
  const stack = await startStack(gatedTeam({ a, b: [read("src/add.js"), report()] }));
  expect((await stack.run(looking([explorer("a"), explorer("b", { dependsOn: ["a"] })]))).status).toBe("completed");
  for (const reader of ["b", "lead"]) {
    const [{ text }] = requestsOf(stack, reader);
    expect(text).toContain("That report is cut short.");
    expect(text.length).toBeLessThan(40_000);
    expect(text).not.toMatch(/Thinking aloud|export const name/);
  }
});
