import { describe, expect, test } from "vitest";
import { anthropicServer, chatServer, googleServer, openAiServer, openRouterServer } from "./testing/caches.ts";
import { after, ask, served, user } from "./testing/harness.ts";

const SYSTEM = { role: "system", content: "Read before you answer. ".repeat(250) };
const opening = (task) => [SYSTEM, user(`${task} `.repeat(600))];

/** The usage of each call of a conversation whose turns make these numbers of tool calls. */
async function converse(model, turns, agent = "lead") {
  let messages = opening(agent);
  const usages = [];
  for (const [turn, calls] of [...turns, 0].entries()) {
    usages.push((await ask(model, { messages, caller: { runId: "run", agent, turn } })).usage);
    const content = Array.from({ length: calls }, (_, place) => ({
      type: "tool-call",
      toolCallId: `c${turn}-${place}`,
      toolName: "read_file",
      input: { path: `${place}.txt` },
    }));
    messages = after(messages, { content });
  }
  return usages;
}

const GIVEN = { input: 2, output: 4, cacheRead: 0.5 };
const open = (name, server, prices = {}) => served(name, server(), { stream: false, prices });

test.each([
  ["anthropic/claude-sonnet-4-5", anthropicServer, { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 }],
  [
    "openrouter/anthropic/claude-sonnet-4.5",
    openRouterServer,
    { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
  ],
  ["openai/gpt-5", openAiServer, { input: 1.25, output: 10, cacheRead: 0.125 }],
  ["google/gemini-2.5-pro", googleServer, { input: 1.25, output: 10, cacheRead: 0.125 }],
  ["ollama/qwen3", chatServer((read) => ({ prompt_tokens_details: { cached_tokens: read } })), GIVEN],
  ["openai-compatible/llama.cpp", chatServer((read) => ({ timings: { cache_n: read } })), GIVEN],
  ["openai-compatible/deepseek", chatServer((read) => ({ prompt_cache_hit_tokens: read })), GIVEN],
  ["openai-compatible/kimi", chatServer((read) => ({ cached_tokens: read })), GIVEN],
])("%s reads each prompt from its cache in the next call, even after 30 tool calls", async (name, server, rates) => {
  const { model } = await open(name, server, rates === GIVEN ? { [name]: GIVEN } : {});
  const usages = await converse(model, [1, 30, 2]);
  expect(usages[0].cacheRead).toBe(0);
  for (const [place, usage] of usages.slice(1).entries())
    expect(usage.cacheRead).toBeGreaterThan(usages[place].input - 130);

  const { input, output, cacheRead, cacheWrite } = usages.at(-1);
  const fresh = (input - cacheRead - cacheWrite) * rates.input + cacheWrite * (rates.cacheWrite ?? 0);
  expect(cacheWrite > 0).toBe("cacheWrite" in rates);
  expect(model.price.usd(usages.at(-1)) * 1e6).toBeCloseTo(fresh + cacheRead * rates.cacheRead + output * rates.output);
});

describe.each([
  ["anthropic/claude-sonnet-4-5", anthropicServer],
  ["openrouter/anthropic/claude-sonnet-4.5", openRouterServer],
])("%s", (name, server) => {
  test("shares the system prompt and the tools between agents", async () => {
    const { model } = await open(name, server);
    await converse(model, [], "first");
    const [usage] = await converse(model, [], "second");
    expect(usage.cacheRead).toBeGreaterThan(SYSTEM.content.length / 4);
  });
});

test("each conversation has a cache key of its own at OpenAI", async () => {
  const { model, requests } = await open("openai/gpt-5", openAiServer);
  for (const agent of ["a", "b".repeat(200)]) await converse(model, [1], agent);
  const keys = requests.map(({ body }) => body.prompt_cache_key);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 2]);
});

test("a server of unknown make is sent no cache marks", async () => {
  const { model, requests } = await open("openai-compatible/anthropic/claude-sonnet-4.5", openRouterServer);
  await converse(model, [1]);
  expect(JSON.stringify(requests.map(({ body }) => body))).not.toContain("cache");
});
