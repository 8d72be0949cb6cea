import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { startStack } from "../support/stack.ts";
import { answer, explorer, never, plan, read, report, requestsOf, team, workspace } from "../support/team.ts";
import { asked, dataOf, explorers, freshRead, hangsOnce, job, reviewed, roomFor, solo, task } from "./scenes.ts";

const prices = { "openai-compatible/scripted": { input: 2, output: 10 } };
const costOf = ({ inputTokens, outputTokens }) => (inputTokens * 2 + outputTokens * 10) / 1e6;
const unhurried = [{ ...read(), delayMs: 100 }, report()];

test.each(["modelCalls", "tokens", "usd", "seconds", "turns"])("B02 caps.%s of 0 allows no call", async (cap) => {
  const stack = await startStack(team(), { settings: { prices } });
  for (const request of [{ task }, solo()]) {
    const run = await stack.run({ ...request, caps: { [cap]: 0 } });
    expect(run).toMatchObject({ status: "failed", error: { message: expect.stringContaining(`caps.${cap} is 0`) } });
  }
  expect(stack.model.requests).toEqual([]);
});

test.each([
  ["modelCalls", 20, ({ requests }) => requests.length],
  ["tokens", 150_000, ({ totalTokens }) => totalTokens],
  ["usd", 0.5, (_, usage) => costOf(usage)],
])("caps.%s holds against workers that never stop, and leaves an answer and its review", async (cap, most, spent) => {
  const worker = (request) => ({ ...freshRead(request), usage: { output: 1500 } });
  const stack = await startStack(team({ worker }), { workers: 2, settings: { prices, modelOutputTokens: 2000 } });
  const run = await stack.run(job(explorers(4), { policy: reviewed, caps: { ...roomFor(4), [cap]: most } }));
  expect(run.usage.inputTokens + run.usage.outputTokens).toBe(stack.model.totalTokens);
  expect(spent(stack.model, run.usage)).toBeLessThanOrEqual(most);
  expect(spent(stack.model, run.usage)).toBeGreaterThan(most / 2);
  expect(run).toMatchObject({ status: "partial", result: { answer: "The answer.", verdict: "pass" } });
  expect(run.result.gaps.join()).toContain(`caps.${cap}`);
});

test("a call that the provider turns away does not use up another agent's last call", async () => {
  const busy = { status: 429, headers: { "retry-after": "1" }, body: {}, delayMs: 300 };
  const specialists = ["a", "b", "c", "d"].map((id) => explorer(id, { role: "specialist" }));
  // Three calls are the workers'. Three are turned away, so the fourth package is only refused once three have spent.
  const stack = await startStack(team({ worker: () => (stack.model.requests.length <= 3 ? busy : report()) }));
  const run = await stack.run(job(specialists, { caps: { ...roomFor(4), modelCalls: 4 } }));
  const types = (await stack.events(run)).map(({ type }) => type);
  expect(types.indexOf("run.closing")).toBeGreaterThan(types.indexOf("model.finished"));
  expect(run.usage.modelCalls).toBe(4);
});

test("a dead worker's reservation is forfeited, and does not block an agent that has the only place", async () => {
  const options = { processes: ["worker"], settings: { concurrency: 1 } };
  const stack = await startStack(team({ p1: [hangsOnce(read()), report()] }), options);
  // Two reservations do not fit at once, so p2 waits for p1's.
  const started = await stack.submit(job(explorers(2), { caps: { tokens: 48_000, seconds: 45 } }));
  await asked(stack, "p1");
  await stack.add("worker");
  await stack.workers[0].signal("SIGKILL");

  const run = await stack.settled(started);
  expect(run.status).toBe("completed");
  expect(run.usage.forfeitedTokens).toBeGreaterThan(requestsOf(stack, "p1")[0].body.max_tokens);
});

test("usage and dollars are counted for each agent", async () => {
  const costing = (reply, input, output) => ({ ...reply, usage: { input, output } });
  const script = team({
    lead: [costing(answer(), 900, 50)],
    p1: [costing(read(), 100, 10), costing(report(), 200, 20)],
    p2: [costing(read(), 300, 30), costing(report(), 400, 40)],
  });
  const stack = await startStack(script, { settings: { prices } });
  const { usage } = await stack.run(job(explorers(2)));
  expect(usage).toMatchObject({ modelCalls: 5, inputTokens: 1900, outputTokens: 150, usd: 0.0053, agents: 2 });
  expect(usage.byAgent).toMatchObject([
    { agent: "explorer:p1", modelCalls: 2, inputTokens: 300, outputTokens: 30, usd: 0.0009 },
    { agent: "explorer:p2", modelCalls: 2, inputTokens: 700, outputTokens: 70, usd: 0.0021 },
    { agent: "lead", modelCalls: 1, inputTokens: 900, outputTokens: 50, usd: 0.0023 },
  ]);
});

test("caps.seconds stops the work in time for an answer", async () => {
  const stack = await startStack(team({ p2: never }));
  const run = await stack.run(job(explorers(2), { caps: { seconds: 6 } }));
  expect(run).toMatchObject({
    status: "partial",
    result: { answer: "The answer.", gaps: [expect.stringMatching(/"p2".*caps\.seconds/)] },
  });
  await requestsOf(stack, "p2")[0].closed;
});

test("caps.seconds ends a run whose lead never replies", async () => {
  const stack = await startStack(never);
  expect(await stack.run({ task, caps: { seconds: 1 } })).toMatchObject({
    status: "failed",
    error: { code: "deadline" },
  });
  await expect.poll(() => stack.model.inFlight).toBe(0);
});

test("caps.turns stops each agent by itself, after a warning", async () => {
  const stack = await startStack(team({ p1: freshRead }));
  const run = await stack.run(job(explorers(2), { caps: { turns: 3 } }));
  expect(run.packages).toMatchObject([{ status: "partial", reason: "turns" }, { status: "accepted" }]);
  expect(requestsOf(stack, "p1").map(({ lastText }) => lastText.includes("nearly spent"))).toEqual([
    false,
    false,
    true,
  ]);
});

test.each([
  ["agents", 3],
  ["fanout", 2],
])("caps.%s refuses a plan that is too wide, from the user or the lead", async (cap, most) => {
  const lead = [call("submit_plan", plan(explorers(3))), call("submit_plan", plan(explorers(2))), answer()];
  const stack = await startStack(team({ lead }));
  const caps = { [cap]: most };
  const refused = await stack.http("POST", "/v1/runs", job(explorers(3), { caps }));
  expect([refused.status, refused.body.detail]).toEqual([400, expect.stringContaining(`caps.${cap}`)]);

  const run = await stack.run({ task, workspace, caps, policy: reviewed });
  expect(run).toMatchObject({ status: "completed", usage: { agents: 3 } });
  expect(requestsOf(stack, "lead")[1].lastText).toContain(`caps.${cap} is ${most}`);
  expect(requestsOf(stack, "p3")).toEqual([]);
});

test("caps.fanout of 0 allows no worker", async () => {
  const stack = await startStack(team({ lead: [call("submit_plan", plan(explorers(1))), answer()] }));
  const run = await stack.run({ task, workspace, caps: { fanout: 0 } });
  expect(await dataOf(stack, run, "plan.rejected")).toHaveLength(1);
  expect(requestsOf(stack, "worker")).toEqual([]);
});

test.each(["agents", "concurrency", "depth"])("caps.%s of 0 allows no agent, only passes", async (cap) => {
  const stack = await startStack(team({ worker: unhurried }));
  const run = await stack.run(job(explorers(2), { caps: { [cap]: 0 } }));
  expect(run).toMatchObject({ status: "completed", usage: { agents: 0 } });
  expect(stack.model.mostInFlight).toBe(1);
});

/** Workers whose first replies are held until `count` are in flight, so that the limit is both reached and tested. */
function crowding(count, then = read()) {
  let arrived = 0;
  return async () => {
    arrived++;
    await expect.poll(() => arrived, { interval: 10 }).toBeGreaterThanOrEqual(count);
    return { ...then, delayMs: 100 };
  };
}

test("caps.concurrency holds across processes", async () => {
  const stack = await startStack(team({ worker: [crowding(2), report()] }), { workers: 2 });
  expect((await stack.run(job(explorers(6), { caps: { agents: 7, concurrency: 2 } }))).status).toBe("completed");
  expect(stack.model.mostInFlight).toBe(2);
});

test("TUTTI_CONCURRENCY bounds a process's agents across all its roles", async () => {
  const stack = await startStack(team({ worker: [crowding(2), report()] }), { settings: { concurrency: 2 } });
  const mixed = explorers(6).map((pkg, place) => ({ ...pkg, role: place % 2 ? "specialist" : "explorer" }));
  expect((await stack.run(job(mixed, { caps: roomFor(6) }))).status).toBe("completed");
  expect(stack.model.mostInFlight).toBe(2);
});

test("TUTTI_FLEET_MODEL_CALLS holds across processes, services and runs", async () => {
  const options = { processes: ["worker"], workers: 2, settings: { fleetModelCalls: 3, concurrency: 4 } };
  const stack = await startStack(team({ worker: [crowding(3), report()] }), options);
  const request = job(explorers(4), { caps: roomFor(4), policy: reviewed });
  const runs = await Promise.all([stack.run(request), stack.run(request), stack.run(request)]);
  expect(runs.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
  expect(stack.model.mostInFlight).toBe(3);
});

test("TUTTI_FLEET_MODEL_CALLS gets back the slot of a holder that was killed", async () => {
  const stack = await startStack(team({ a: never }), { processes: ["worker"], settings: { fleetModelCalls: 1 } });
  await stack.submit(solo());
  await asked(stack, "a");
  const waiting = await stack.submit({ task });
  await expect.poll(async () => (await stack.get(waiting)).status).toBe("running");
  await stack.workers[0].signal("SIGKILL");
  expect((await stack.settled(waiting)).status).toBe("completed");
  expect(stack.model.mostInFlight).toBe(1);
});
