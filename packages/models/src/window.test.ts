import { expect, test } from "vitest";
import { failureOf } from "./remote/failures.ts";
import { ask, failure, modelsWith, scripted, user } from "./testing/harness.ts";

test.each([
  ["anthropic/claude-haiku-4-5", undefined, 200_000, 16_000],
  ["anthropic/claude-haiku-4-5", 40_000, 40_000, 10_000],
  ["openai/gpt-4", undefined, 8192, 2048],
  ["ollama/qwen3", 8000, 8000, 2000],
  ["ollama/gpt-4", undefined, undefined, 4096],
])("%s, set to %s, has a window of %s and writes at most %i", async (name, given, contextWindow, maxOutputTokens) => {
  const env = { ANTHROPIC_API_KEY: "k", OPENAI_API_KEY: "k" };
  const model = await modelsWith({ env, limits: { [name]: { contextWindow: given } } }).open(name);
  expect(model).toMatchObject({ contextWindow, maxOutputTokens });
});

test.each([
  [{ message: "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens." }, 8192],
  [{ message: "prompt is too long: 210000 tokens > 200000 maximum" }, 200_000],
  [{ message: "input length and `max_tokens` exceed context limit: 198000 + 16000 > 200000" }, 200_000],
  [{ message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)." }, 1_048_576],
  [{ type: "exceed_context_size_error", message: "too long", n_prompt_tokens: 9000, n_ctx: 4096 }, 4096],
  [{ message: "request (9000 tokens) exceeds the available context size (4096 tokens)" }, 4096],
  [{ message: "Prompt contains 40000 tokens, too large for model with 32768 maximum context length" }, 32_768],
  [{ message: "Trying to keep 9000 tokens. The model is loaded with context length of only 4096 tokens" }, 4096],
  [{ message: "The prompt (length 9000) is longer than the maximum model length of 8000." }, 8000],
  [
    { code: "context_length_exceeded", message: "Input tokens exceed the configured limit of 272,000 tokens." },
    272_000,
  ],
  [{ message: "Request too large on tokens per min (TPM): Limit 30000, Requested 45000." }, 30_000],
  [{ code: "context_length_exceeded", message: "Your input exceeds the context window of this model." }, undefined],
])("the refusal %j gives the window %s", (error, contextWindow) => {
  expect(failureOf({ status: 400, body: JSON.stringify({ error }) })).toMatchObject({ kind: "context", contextWindow });
});

test("the window that a server states reaches the caller", async () => {
  const { model } = await scripted(() => ({ content: "Hi" }), { window: 8000 });
  const error = await failure(ask(model, { messages: [user("word ".repeat(8000))] }));
  expect(error).toMatchObject({ kind: "context", contextWindow: 8000 });
});
