import { expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { answer, read, report, requestsOf, team } from "../support/team.ts";
import { dataOf, firstThen, reviewed, solo, task, tooManyRequests } from "./scenes.ts";

const [MAIN, SPARE, THIRD] = ["scripted", "spare", "third"].map((name) => `openai-compatible/${name}`);
const DOWN = { status: 503, body: { error: { message: "Overloaded" } } };
const BROKE = { status: 429, body: { error: { code: "insufficient_quota", message: "Add credit." } } };
const WRONG_KEY = { status: 401, body: { error: { message: "Wrong key" } } };

/** Each of these models gives its reply to everything, and the others behave. */
const failing =
  (replies, script = team()) =>
  (request) =>
    replies[request.model] ?? script(request);
const withSpare = (script, settings) =>
  startStack(script, { settings: { modelRetries: 1, modelFallbacks: { [MAIN]: SPARE }, ...settings } });
const modelsAsked = ({ model }) => model.requests.map((request) => request.model);

test.each([
  ["B24 is down past its retries", DOWN, "transient", 2],
  ["B24 is out of credit", BROKE, "quota", 1],
  ["B23 is in a long cool-down", tooManyRequests(60), "cool_down", 1],
])("%s: the fallback does the work, and no other service tries the model again", async (_, reply, reason, tries) => {
  const stack = await withSpare(failing({ scripted: reply }));
  const run = await stack.run(solo());
  expect(run.status).toBe("completed");
  expect(modelsAsked(stack)).toEqual([...Array(tries).fill("scripted"), "spare", "spare", "spare"]);
  expect(await dataOf(stack, run, "model.switched")).toMatchObject([
    { agent: "explorer:a", from: MAIN, to: SPARE, reason },
    { agent: "lead", from: MAIN, to: SPARE },
  ]);
});

test("B23 a short cool-down is waited out on the same model", async () => {
  const stack = await withSpare(firstThen(tooManyRequests(1), answer()));
  expect((await stack.run({ task })).status).toBe("completed");
  expect(modelsAsked(stack)).toEqual(["scripted", "scripted"]);
});

test("a wrong key is reported, not hidden behind a fallback", async () => {
  const stack = await withSpare(failing({ scripted: WRONG_KEY }));
  expect((await stack.run({ task })).error.message).toContain("Wrong key");
  expect(modelsAsked(stack)).toEqual(["scripted"]);
});

test("B19 a fallback is not sent the first model's reasoning, and is paid for at its own price", async () => {
  const usage = { input: 1000, output: 100 };
  const signed = { ...read(), reasoning: "r1-secret", usage };
  const a = [signed, ({ model }) => (model === "scripted" ? BROKE : { ...report(), usage })];
  const prices = { [MAIN]: { input: 1, output: 10 }, [SPARE]: { input: 3, output: 30 } };
  const modelLimits = { [SPARE]: { contextWindow: 20_000 } };
  const stack = await withSpare(team({ a }), { prices, modelLimits });
  const run = await stack.run(solo());
  const sent = requestsOf(stack, "a").map(({ body }) => [JSON.stringify(body).includes("r1-secret"), body.max_tokens]);
  expect(sent).toEqual([
    [false, 16_000],
    [true, 16_000],
    [false, 5000],
  ]);
  expect(run.usage.byAgent[0]).toMatchObject({ agent: "explorer:a", usd: 0.008 });
});

test("a fallback's own limit for a minute binds", async () => {
  const stack = await withSpare(failing({ scripted: BROKE }), { modelLimits: { [SPARE]: { requestsPerMinute: 1 } } });
  const run = await stack.submit(solo());
  await stack.reached(run, "model.retrying");
  expect(await dataOf(stack, run, "model.retrying")).toMatchObject([{ model: SPARE, reason: "fleet_limit" }]);
  expect(modelsAsked(stack)).toEqual(["scripted", "spare"]);
});

test("B24 when every model gives out the run waits with all their words, and a top-up of the first is found", async () => {
  const stack = await withSpare(failing({ scripted: BROKE, spare: WRONG_KEY, third: DOWN }), {
    modelFallbacks: { [MAIN]: [SPARE, THIRD] },
  });
  const run = await stack.run({ task });
  expect(run.waiting).toEqual({ reason: "quota", message: expect.stringMatching(/credit.*Wrong key.*Overloaded/s) });
  stack.model.setScript(failing({ spare: WRONG_KEY, third: DOWN }));
  await stack.reply(run, "Topped up");
  expect((await stack.settled(run)).status).toBe("completed");
});

test("confidential work passes over a fallback that is not marked for it", async () => {
  const settings = { modelFallbacks: { [MAIN]: [SPARE, THIRD] }, confidentialModels: [MAIN, THIRD] };
  const stack = await withSpare(failing({ scripted: BROKE }), settings);
  expect((await stack.run(solo({ dataSensitivity: "confidential", policy: reviewed }))).status).toBe("completed");
  expect(new Set(modelsAsked(stack))).toEqual(new Set(["scripted", "third"]));
});

test("a fallback with no price is refused for a model with one, by the conductor and by a worker", async () => {
  const prices = { [MAIN]: { input: 1, output: 1 } };
  const refusing = await withSpare(team(), { prices });
  expect((await refusing.http("POST", "/v1/runs", { task })).body).toMatchObject({ status: 400, code: "no_price" });

  const stack = await startStack(team({ a: [BROKE] }), { workers: 0, settings: { prices } });
  await stack.add("worker", { modelFallbacks: { [MAIN]: [SPARE] } });
  expect((await stack.run(solo())).status).toBe("waiting");
  expect(modelsAsked(stack)).toEqual(["scripted"]);
});

test("a fallback that is too dear for the run's cap is not called", async () => {
  const prices = { [MAIN]: { input: 1, output: 1 }, [SPARE]: { input: 1000, output: 1000 } };
  const stack = await withSpare(failing({ scripted: BROKE }), { prices });
  expect((await stack.run({ task, caps: { usd: 1 } })).status).toBe("waiting");
  expect(modelsAsked(stack)).toEqual(["scripted"]);
});

test.each([
  ["gemini", "claude", "another model family"],
  ["gpt", "claude", "the lead's model family"],
  ["claude", "gpt-mini", "the lead's model family"],
])("with %s as the fallback and %s out of credit, the review is said to be by %s", async (spare, broke, family) => {
  const [lead, verifier, fallback] = ["gpt-mini", "claude", spare].map((name) => `openai-compatible/${name}`);
  const settings = {
    model: lead,
    modelVerifier: verifier,
    modelFallbacks: { [`openai-compatible/${broke}`]: fallback },
  };
  const stack = await startStack(failing({ [broke]: BROKE }), { settings });
  const { result } = await stack.run({ task, policy: reviewed });
  expect(result.verification.checked.join()).toContain(family);
});
