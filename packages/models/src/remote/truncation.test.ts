import { expect, test } from "vitest";
import { call } from "../../../../test/support/scripted-model.ts";
import { after, ask, failure, OPENING, scripted, sendJson, served, user } from "../testing/harness.ts";

const prose = (tokens) => "The limit was raised again after the long review. ".repeat(tokens / 12);
const counting = (input) => () => ({ content: "It is about many things.", usage: { input, output: 9 } });

test.each([
  ["prose", prose(15_000)],
  ["code", "const total = items.reduce((sum, item) => sum + item.price, 0);\n".repeat(900)],
  ["Chinese", "这个限制在长时间的审查之后再次被提高了。".repeat(1200)],
  ["one letter", "x".repeat(60_000)],
])("B12 15,000 tokens of %s that are counted as 2,051 give no reply, but the cause and the window", async (_, text) => {
  const { model } = await scripted(counting(2051));
  expect(await failure(ask(model, { messages: [user(text)] }))).toMatchObject({
    kind: "context",
    contextWindow: 2051,
    usage: { input: 2051, output: 9 },
    message: expect.stringMatching(/counted only 2051 tokens.*truncated.*OLLAMA_CONTEXT_LENGTH.*contextWindow/),
  });
});

test.each([
  ["a tokenizer that takes a word at a time", prose(15_000), 11_250],
  ["spaces and rules, which take few tokens", `${" ".repeat(200)}${"-".repeat(200)}word\n`.repeat(400), 2400],
  ["one letter, at sixteen a token", "x".repeat(60_000), 3750],
  ["a server that does not really count", prose(15_000), 100],
])("B12 control: no alarm for %s", async (_, text, counted) => {
  const { model } = await scripted(counting(counted));
  expect((await ask(model, { messages: [user(text)] })).usage.input).toBe(counted);
});

test("B12 control: no alarm for a server that leaves cached tokens out of its count", async () => {
  const usage = { prompt_tokens: 2051, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 13_000 } };
  const choices = [{ message: { content: "Hi" }, finish_reason: "stop" }];
  const { model } = await served("ollama/x", (response) => sendJson(response, { choices, usage }));
  expect((await ask(model, { messages: [user(prose(15_000))] })).usage).toMatchObject({ input: 15_051 });
});

/** The second call of a conversation that was counted as 3,500 tokens, and then read 1,500 more. */
async function secondCall(counted, { reasoning, change = (messages) => messages } = {}) {
  const counts = [1900, 3500, counted];
  const { model } = await scripted(() => ({
    ...call("read_file", { path: "a" }),
    reasoning,
    usage: { input: counts.shift() },
  }));
  let messages = [OPENING[0], user(prose(1800))];
  for (let turn = 0; turn < 2; turn++) {
    messages = after(messages, await ask(model, { messages }));
    messages.at(-1).content[0].output.value = prose(1500);
  }
  return ask(model, { messages: change(messages) });
}

test("B12 a server that drops the oldest messages to stay inside its window is noticed", async () => {
  expect(await failure(secondCall(3200))).toMatchObject({ kind: "context", contextWindow: 3500 });
});

test.each([
  ["grew with the conversation", 4700, {}],
  ["fell because old text was hidden", 3200, { change: (messages) => messages.with(1, user("Hidden.")) }],
  ["fell because a template dropped the last reasoning", 3200, { reasoning: prose(1800) }],
])("B12 control: no alarm for a count that %s", async (_, counted, options) => {
  expect((await secondCall(counted, options)).usage.input).toBe(counted);
});
