import { expect, onTestFinished, test, vi } from "vitest";
import { startStack } from "../support/stack.ts";
import { answer, read, report, team } from "../support/team.ts";
import { asked, dataOf, explorers, freshRead, hangsOnce, job, roomFor, solo, task } from "./scenes.ts";

const MODEL = "openai-compatible/scripted";
const prices = { [MODEL]: { input: 10, output: 10 } };
const limitedTo = (limits, more) => ({ modelLimits: { [MODEL]: limits }, ...more });
const spendOf = async (stack) => (await stack.http("GET", "/v1/spend")).body;
const inLine = async (stack, run) =>
  (await dataOf(stack, run, "model.retrying")).filter(({ reason }) => reason === "fleet_limit");

test("requests a minute hold across workers, and those in line leave their places to others", async () => {
  const settings = limitedTo(
    { requestsPerMinute: 3 },
    { concurrency: 1, model: "openai-compatible/free", modelFast: MODEL },
  );
  const worker = (request) => (request.model === "free" ? team()(request) : freshRead(request));
  const stack = await startStack(team({ worker }), { workers: 2, settings });
  const crowd = await stack.submit(job(explorers(6), { caps: roomFor(6) }));
  await expect.poll(() => inLine(stack, crowd)).toHaveLength(6);

  const other = await stack.run(job([{ ...explorers(1)[0], tier: "strong" }]));
  expect(other.status).toBe("completed");
  expect(stack.model.requests.filter(({ model }) => model === "scripted")).toHaveLength(3);
});

test("tokens a minute hold, with what a call did not use given back", async () => {
  const worker = (request) => ({ ...freshRead(request), usage: { output: 4000 } });
  const stack = await startStack(team({ worker }), { workers: 2, settings: limitedTo({ tokensPerMinute: 60_000 }) });
  const run = await stack.submit(job(explorers(4), { caps: roomFor(4) }));
  await expect.poll(() => stack.model.totalTokens).toBeGreaterThan(40_000);
  const allWait = async () => {
    const events = (await stack.events(run)).filter(({ type }) => type.startsWith("model."));
    return [...new Map(events.map(({ type, data }) => [data.agent, type])).values()];
  };
  await expect.poll(allWait).toEqual(Array(4).fill("model.retrying"));
  expect(stack.model.totalTokens).toBeLessThanOrEqual(60_000);
});

test("a reply gets less room under a low limit, and a prompt that is over it fails at once", async () => {
  const roomy = await startStack(team(), { settings: limitedTo({ tokensPerMinute: 12_000 }) });
  expect((await roomy.run({ task })).status).toBe("completed");
  expect(roomy.model.requests[0].body.max_tokens).toBeLessThanOrEqual(3000);

  const tight = await startStack(team(), { settings: limitedTo({ tokensPerMinute: 1100 }) });
  expect((await tight.run({ task })).error.message).toMatch(/1100 tokens a minute.*no wait would help/);
  expect(tight.model.requests).toEqual([]);
});

test.each([
  ["usd", { dailyUsd: 0.6, prices }, "$0.6"],
  ["tokens", { dailyTokens: 60_000 }, "60000 tokens"],
])("a daily cap in %s holds across runs and workers, and then new runs are refused", async (_, settings, cap) => {
  const worker = (request) => ({ ...freshRead(request), usage: { output: 1500 } });
  const stack = await startStack(team({ worker }), { workers: 2, settings: { ...settings, modelOutputTokens: 2000 } });
  const request = job(explorers(3));
  const key = { "idempotency-key": "first" };
  const started = [(await stack.http("POST", "/v1/runs", request, key)).body, await stack.submit(request)];
  const { resetsAt } = await spendOf(stack);
  for (const run of started) {
    expect((await stack.settled(run)).waiting).toEqual({
      reason: "quota",
      message: expect.stringContaining(`daily cap of ${cap}`),
      until: resetsAt,
    });
  }
  await expect.poll(async () => (await spendOf(stack)).tokens - stack.model.totalTokens).toBe(0);
  expect(stack.model.totalTokens).toBeLessThanOrEqual(60_000);
  expect(stack.model.totalTokens).toBeGreaterThan(52_000);

  const refusal = await stack.http("POST", "/v1/runs", { task });
  expect(refusal.body).toMatchObject({ status: 429, code: "daily_cap", detail: expect.stringContaining(resetsAt) });
  expect(Number(refusal.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await stack.http("POST", "/v1/runs", request, key)).body.id).toBe(started[0].id);
});

test("a run that met the daily cap goes on by itself when the day turns, and repeats nothing", async () => {
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: new Date().setUTCHours(23, 0) });
  onTestFinished(() => vi.useRealTimers());
  const midnight = new Date().setUTCHours(24, 0, 0, 0);
  const a = [
    () => {
      vi.setSystemTime(midnight - 3000);
      return { ...read(), usage: { output: 16_000 } };
    },
    report(),
  ];
  const stack = await startStack(team({ a }), { settings: { dailyTokens: 17_000 } });
  const run = await stack.submit(solo({ caps: { seconds: 20_000 } }));
  await stack.reached(run, "run.finished");
  expect(await stack.get(run)).toMatchObject({ status: "completed", usage: { modelCalls: 3 } });
  expect(await dataOf(stack, run, "run.waiting")).toMatchObject([{ until: new Date(midnight).toISOString() }]);
});

test("a killed worker's reservation is charged to the tenant's day in full", async () => {
  const settings = { dailyTokens: 1_000_000 };
  const stack = await startStack(team({ a: [hangsOnce(read()), report()] }), { processes: ["worker"], settings });
  const started = await stack.submit(solo());
  await asked(stack, "a");
  await stack.workers[0].signal("SIGKILL");
  await stack.add("worker");
  const { status, usage } = await stack.settled(started);
  expect(status).toBe("completed");
  expect(usage.forfeitedTokens).toBeGreaterThan(16_000);
  await expect.poll(async () => (await spendOf(stack)).tokens).toBe(stack.model.totalTokens + usage.forfeitedTokens);
});

test("a daily cap in dollars is not escaped through a model with no price", async () => {
  const stack = await startStack(team(), { settings: { dailyUsd: 5 } });
  expect((await stack.http("POST", "/v1/runs", { task })).body).toMatchObject({ status: 400, code: "no_price" });
});

test("B12 work on a truncated prompt is never taken, is paid for, and the cause is named", async () => {
  const stack = await startStack(() => ({ ...answer(), usage: { input: 2051, output: 10 } }));
  const files = { "AGENTS.md": "Keep each of the rules in mind. ".repeat(400) };
  const run = await stack.run({ task: `Sum up: ${"the limit was raised again ".repeat(2000)}`, workspace: { files } });
  expect(run.status).toBe("failed");
  expect(run.error.message).toMatch(/truncated.*context length/);
  expect(run.usage.inputTokens).toBe(2051 * stack.model.requests.length);
});

test("B12 behind a server that cuts at 8,000 tokens, the only replies taken are to whole prompts", async () => {
  const text = "It is so that we go on to the next row of it\n".repeat(3000);
  const cutting = ({ body }) =>
    JSON.stringify(body).length / 4 > 8000 ? { ...report({ result: "A guess." }), usage: { input: 4002 } } : report();
  const stack = await startStack(team({ a: [read("one.txt"), read("two.txt"), cutting] }));
  const run = await stack.run(solo({ workspace: { files: { "one.txt": text, "two.txt": text } } }));
  expect(await stack.events(run, "context.compacted")).not.toEqual([]);
  expect(await dataOf(stack, run, "package.reported")).toMatchObject([{ summary: "Found it." }]);
});

test("a prompt too large for a minute's tokens is made smaller, and the run goes on", async () => {
  const stack = await startStack(team(), { settings: limitedTo({ tokensPerMinute: 20_000 }) });
  const run = await stack.run({ task: "The limit is 41 in this row.\n".repeat(1000) });
  expect(run.result.answer).toBe("The answer.");
  const [{ text, body }] = stack.model.requests;
  expect(text).toContain("The limit is 41");
  expect(text.length + body.max_tokens).toBeLessThanOrEqual(20_000);
});
