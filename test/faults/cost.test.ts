import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { apiAt, startStack } from "../support/stack.ts";
import {
  explorer,
  never,
  plan,
  read,
  report,
  requestsOf,
  statuses,
  team,
  verdict,
  workspace,
} from "../support/team.ts";
import {
  asked,
  dataOf,
  explorers,
  freshRead,
  job,
  rawStream,
  reviewed,
  roomFor,
  slowFiles,
  slowSearch,
  solo,
  task,
} from "./scenes.ts";

const WARNING = "same call three times";
const warned = (stack) => requestsOf(stack, "a").map(({ lastText }) => lastText.includes(WARNING));
const looped = { status: "partial", packages: [{ status: "partial", reason: "loop" }] };

test("B01 the third same call gets a warning, and the next ends the worker", async () => {
  const stack = await startStack(team({ a: [read()] }));
  expect(await stack.run(solo())).toMatchObject(looped);
  expect(warned(stack)).toEqual([false, false, false, true]);
});

test("B01 two calls in turn are a loop too", async () => {
  const stack = await startStack(team({ a: ({ turn }) => read(turn % 2 ? "a.txt" : "b.txt") }));
  expect(await stack.run(solo())).toMatchObject(looped);
  expect(warned(stack)).toContain(true);
  expect(warned(stack).length).toBeLessThanOrEqual(8);
});

test("B01 a loop is noticed though the worker changes process at every turn", async () => {
  const a = async () => {
    const leaving = worker;
    // The reply is in flight, so the worker takes it before it hands the agent back.
    void leaving.stop();
    worker = await stack.add("worker");
    return read();
  };
  const stack = await startStack(team({ a }), { settings: { stopSeconds: 30 } });
  let [worker] = stack.workers;
  expect(await stack.run(solo({ caps: { turns: 8 } }))).toMatchObject(looped);
  expect(warned(stack)).toEqual([false, false, false, true]);
});

test("B01 control: the same call five times, with something new between each, is not stopped", async () => {
  const a = (request) => (request.turn > 10 ? report() : request.turn % 2 ? read("b.txt") : freshRead(request));
  const stack = await startStack(team({ a }));
  expect((await stack.run(solo())).status).toBe("completed");
  expect(warned(stack)).toEqual(Array(11).fill(false));
});

const isToldToFinish = ({ lastText }) => lastText.includes("budget is nearly spent");
const spendthrift = (usage) => (request) => ({
  ...(isToldToFinish(request) ? report({ status: "partial" }) : freshRead(request)),
  usage,
  delayMs: 300,
});

test("B02 four workers on two processes stay within a token cap, and leave a partial answer", async () => {
  const stack = await startStack(team({ worker: spendthrift({ input: 1000, output: 2000 }) }), { workers: 2 });
  const run = await stack.run(job(explorers(4), { caps: { ...roomFor(4), tokens: 10_000 } }));
  expect(stack.model.totalTokens).toBeLessThanOrEqual(10_000);
  expect(run.usage.inputTokens + run.usage.outputTokens).toBe(stack.model.totalTokens);
  expect(run).toMatchObject({ status: "partial", result: { answer: "The answer." } });
  expect(requestsOf(stack, "lead").at(-1).text).toContain("Found it.");
  expect(run.result.gaps.join()).toContain("caps.tokens");
});

test("B02 replies with no usage are estimated, and the cap still holds", async () => {
  const stack = await startStack(team({ worker: spendthrift(null) }), { workers: 2 });
  const run = await stack.run(job(explorers(4), { caps: { ...roomFor(4), tokens: 60_000 } }));
  expect(stack.model.totalTokens).toBeLessThanOrEqual(60_000);
  expect(run.status).toBe("partial");
  const counted = run.usage.inputTokens + run.usage.outputTokens;
  expect(counted / stack.model.totalTokens).toBeCloseTo(1, 0);
});

test("B02 a dollar cap on a model with no price is refused", async () => {
  const stack = await startStack(team());
  const { status, body } = await stack.http("POST", "/v1/runs", { task, caps: { usd: 1 } });
  expect([status, body.detail]).toEqual([400, expect.stringMatching(/caps\.usd.*price/)]);
  expect(stack.model.requests).toEqual([]);
});

test("B03 a worker that needs 40 steps finishes under a limit of 60", async () => {
  const stack = await startStack(team({ a: (request) => (request.turn < 40 ? freshRead(request) : report()) }));
  expect((await stack.run(solo({ caps: { turns: 60 } }))).status).toBe("completed");
  expect(requestsOf(stack, "a")).toHaveLength(40);
});

test("B03 a verifier that runs out of steps has neither passed nor failed the answer", async () => {
  const stack = await startStack(team({ verifier: (request) => (request.turn < 5 ? freshRead(request) : verdict()) }));
  const run = await stack.run({ task, workspace, policy: reviewed, caps: { turns: 2 } });
  expect(run).toMatchObject({
    status: "partial",
    result: { gaps: [expect.stringMatching(/not verified: step limit/i)] },
  });
  expect(run.result.verdict).toBeUndefined();
  expect(requestsOf(stack, "verifier")).toHaveLength(2);
});

async function expectCancelledOnce(stack, run) {
  const events = await stack.events(run);
  expect(events.filter(({ type }) => type === "run.finished")).toEqual([events.at(-1)]);
  expect(events.at(-1).data.status).toBe("cancelled");
}

test("B04 a cancel through another conductor ends a slow tool, an endless stream and a queued package", async () => {
  const endless = (request) => {
    const stream = rawStream(request);
    stream.every(20, () => stream.delta({ content: "and " }));
  };
  const options = { conductors: 2, processes: ["worker"], settings: { concurrency: 2 } };
  const stack = await startStack(team({ p1: [slowSearch], p2: endless }), options);
  const run = await stack.submit(job(explorers(3), { workspace: slowFiles(60) }));
  await Promise.all([stack.reached(run, "model.finished"), asked(stack, "p2")]);

  await apiAt(stack.conductors[1].url).cancel(run);
  const stopped = () => stack.workers[0].logs.filter(({ msg }) => msg.includes("cancelled")).length;
  await expect.poll(() => [stopped(), stack.model.inFlight], { timeout: 2000 }).toEqual([2, 0]);

  // The queue is first in, first out, so a later run shows that the third package has had its chance.
  expect((await stack.run(solo())).status).toBe("completed");
  expect(["p1", "p2", "p3"].map((id) => requestsOf(stack, id).length)).toEqual([1, 1, 0]);
  expect(await stack.events(run, "tool.finished")).toEqual([]);
  await expectCancelledOnce(stack, run);
});

test("B04 a cancel just as the plan arrives leaves nothing at work", async () => {
  const stack = await startStack(never, { conductors: 2 });
  const other = apiAt(stack.conductors[1].url);
  for (const delayMs of [0, 1, 2, 4, 8, 16]) {
    let cancelled;
    const lead = async () => {
      cancelled = other.cancel(await submitted);
      return { ...call("submit_plan", plan(explorers(3))), delayMs };
    };
    stack.model.setScript(team({ lead, worker: never }));
    const submitted = stack.submit({ task, workspace });
    const run = await stack.settled(await submitted);
    await cancelled;
    await expect.poll(() => stack.model.inFlight).toBe(0);
    expect((await stack.get(run)).usage.modelCalls).toBe(run.usage.modelCalls);
    await expectCancelledOnce(stack, run);
  }
});

test("B05 a package that the model never answers times out alone, and the answer names the gap", async () => {
  const finds = (result) => [read(), report({ result })];
  const script = team({ a: finds("From a."), b: finds("From b."), silent: never });
  const stack = await startStack(script, { settings: { modelTimeoutSeconds: 2, modelRetries: 0 } });
  const run = await stack.run(job([explorer("a"), explorer("b"), explorer("silent")]));
  expect(statuses(run)).toEqual({ a: "accepted", b: "accepted", silent: "failed" });
  expect(run).toMatchObject({ status: "partial", result: { gaps: [expect.stringMatching(/"silent".*timed out/)] } });
  expect(requestsOf(stack, "lead").at(-1).text).toMatch(/From a\..*From b\./s);
  expect(await dataOf(stack, run, "package.stuck")).toMatchObject([{ package: "silent", reason: "timeout" }]);
});
