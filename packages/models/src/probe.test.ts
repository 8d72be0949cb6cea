import { expect, test } from "vitest";
import { call } from "../../../test/support/scripted-model.ts";
import { probeModel } from "./index.ts";
import { scripted } from "./testing/harness.ts";

const NAME = "openai-compatible/test";
const claiming = (contextWindow) => ({ limits: { [NAME]: { contextWindow } } });
const able = ({ text }) => call("give_code", { code: /\d{6}/.exec(text)?.[0] ?? "unknown" });
/** Sees only the end of a prompt, as Ollama does. */
const cutting = (usageOf) => (request) => {
  const text = request.text.slice(-4 * 2051);
  return { ...able({ text }), usage: usageOf(Math.ceil(text.length / 4)) };
};

async function probe(script, options, contextTokens) {
  const { server, model } = await scripted(script, options);
  const result = await probeModel(model, { signal: new AbortController().signal, contextTokens });
  const statuses = result.checks.map(({ status }) => status).join();
  return { ...result, server, statuses, said: result.checks.map(({ detail }) => detail).join("\n") };
}

test("a sound model passes in two calls, and the probe says how much it tried and what it cost", async () => {
  const prices = { [NAME]: { input: 1, output: 1 } };
  const { statuses, said, server, tokens, usd } = await probe(able, { ...claiming(1_000_000), prices });
  expect(statuses).toBe("ok,ok,ok");
  expect(said).toContain("About 16000 tokens were tried, of the 1000000 that it claims");
  expect(server.requests).toHaveLength(2);
  expect(tokens).toBe(server.totalTokens);
  expect(tokens).toBeLessThan(16_500);
  expect(usd).toBeCloseTo(tokens / 1e6, 9);
});

test.each([
  [8000, undefined, 6000],
  [64_000, Infinity, 62_000],
])("a true window of %i, tried up to %s, is filled but not passed", async (window, most, tried) => {
  const { statuses, server } = await probe(able, { ...claiming(window), window: tried }, most);
  expect(statuses).toBe("ok,ok,ok");
  expect(server.totalTokens).toBeGreaterThan(tried - 1000);
});

test.each([
  ["B12 cuts prompts", cutting((input) => ({ input })), {}, "ok,ok,fail", /counted only 2051.*OLLAMA_CONTEXT_LENGTH/],
  ["B12 cuts prompts and reports no usage", cutting(() => null), {}, "ok,warn,fail", /may cut prompts/],
  ["takes less than it claims", able, { ...claiming(32_000), window: 8000 }, "ok,ok,fail", /modelLimits to 8000/],
  ["has a small window that nobody set", able, { window: 8000 }, "ok,ok,warn", /modelLimits to 8000/],
  ["prints its calls", (request) => ({ content: JSON.stringify(able(request)) }), {}, "fail,ok,ok", /made no call/],
  ["makes up arguments", () => call("give_code", { code: "x" }), {}, "fail,ok,warn", /not with the tool and the/],
  ["refuses the key", () => ({ status: 401, body: { error: { message: "Wrong key" } } }), {}, "fail", /Wrong key/],
])("a model that %s is found out", async (_, script, options, statuses, said) => {
  expect(await probe(script, options)).toMatchObject({ statuses, said: expect.stringMatching(said) });
});
