import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { ask, failure, KEY, keepSending, MODES, sendEvents, sendJson, served } from "../testing/harness.ts";

const said = (message, fields) => ({ error: { message, ...fields } });
const OUT_OF_QUOTA = "You exceeded your current quota, please check your plan and billing details.";
const geminiLimit = (quotaId, limit = 10) =>
  said(`${OUT_OF_QUOTA} Quota exceeded for metric: requests, limit: ${limit}`, {
    code: 429,
    status: "RESOURCE_EXHAUSTED",
    details: [{ violations: [{ quotaId }] }, { retryDelay: "34.5s" }],
  });

describe.each(MODES)("$mode", ({ stream }) => {
  async function refusal(provider, status, body, headers) {
    const { model, requests } = await served(`${provider}/x`, (response) => sendJson(response, body, status, headers), {
      stream,
    });
    const error = await failure(ask(model));
    expect(requests).toHaveLength(1);
    return error;
  }

  describe.each(["anthropic", "openai", "google", "openrouter", "ollama", "openai-compatible"])("%s", (provider) => {
    test("B24: no credit is a quota error, and a per-minute quota is a rate limit", async () => {
      expect(await refusal(provider, 429, { error: { code: "insufficient_quota" } })).toMatchObject({
        kind: "quota",
        billable: false,
        message: "HTTP 429: insufficient_quota",
      });
      expect(
        await refusal(provider, 429, said("Quota exceeded: requests per minute"), { "retry-after": "1" }),
      ).toMatchObject({ kind: "rate_limit", billable: false, retryAfterMs: 1000 });
    });

    test("an error holds neither the key nor the prompt, and is one bounded line", async () => {
      const error = await refusal(provider, 401, said(`Bad key ${KEY}\n\u001b[2J${"😀".repeat(5000)}`));
      expect(error.kind).toBe("fatal");
      expect(error.message).toMatch(/^HTTP 401: Bad key \[key\] \[2J😀/);
      expect(error.message.length).toBeLessThan(700);
      expect(error.message.isWellFormed()).toBe(true);
      expect(inspect(error, { depth: null })).not.toMatch(/sk-test|secret plan/);
    });
  });

  test.each([
    ["quota", "openai", 429, said(OUT_OF_QUOTA, { code: "insufficient_quota" })],
    ["quota", "anthropic", 400, said("Your credit balance is too low to access the Anthropic API.")],
    ["quota", "anthropic", 400, said("You have reached your specified API usage limits.")],
    ["quota", "google", 429, geminiLimit("GenerateRequestsPerDayPerProjectPerModel-FreeTier")],
    ["quota", "google", 429, geminiLimit("GenerateRequestsPerMinutePerProjectPerModel-FreeTier", 0)],
    ["quota", "openrouter", 402, said("This request requires more credits, or fewer max_tokens.")],
    ["quota", "openrouter", 403, said("Key limit exceeded (total limit).")],
    ["quota", "openrouter", 429, said("Rate limit exceeded: free-models-per-day.")],
    ["rate_limit", "google", 429, geminiLimit("GenerateRequestsPerMinutePerProjectPerModel")],
    ["rate_limit", "google", 429, said("Resource has been exhausted (e.g. check quota).")],
    ["rate_limit", "anthropic", 429, said("This would exceed the rate limit of 30,000 input tokens per minute.")],
    ["rate_limit", "openai-compatible", 429, said("Limit reached on tokens per day (TPD). Please try again in 7m2s.")],
    ["rate_limit", "ollama", 429, ""],
    ["context", "openai", 400, said("Your input exceeds the context window of this model.")],
    [
      "context",
      "openai",
      429,
      said("Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 50000."),
    ],
    ["context", "anthropic", 400, said("prompt is too long: 210000 tokens > 200000 maximum")],
    ["context", "anthropic", 400, said("input length and `max_tokens` exceed context limit: 198000 + 16000 > 200000")],
    ["context", "google", 400, [said("The input token count (1200000) exceeds the maximum number of tokens allowed.")]],
    ["context", "openai-compatible", 400, said("the request exceeds the available context size, try increasing it")],
    ["context", "openai-compatible", 413, "<html><h1>413 Request Entity Too Large</h1></html>"],
    ["bad_generation", "ollama", 500, { error: "error parsing tool call: unexpected end of JSON input" }],
    ["bad_generation", "openai-compatible", 400, said("Failed to call a function.", { code: "tool_use_failed" })],
    ["transient", "anthropic", 529, said("Overloaded", { type: "overloaded_error" })],
    ["transient", "openai", 408, ""],
    ["transient", "openai-compatible", 502, "<html>Bad Gateway</html>"],
    ["fatal", "google", 400, said("API key not valid. Please pass a valid API key.")],
    ["fatal", "openai-compatible", 308, ""],
  ])("B24: %s from %s for %i %j", async (kind, provider, status, body) => {
    expect((await refusal(provider, status, body)).kind).toBe(kind);
  });

  const date = "Sun, 06 Nov 1994 08:49:37 GMT";
  test.each([
    [{ "retry-after": "120" }, "", 120_000],
    [{ "retry-after": "0.5" }, "", 500],
    [{ "retry-after": "0" }, "", 0],
    [{ "retry-after": "1", "retry-after-ms": "250" }, "", 250],
    [{ date, "retry-after": "Sun, 06 Nov 1994 08:50:07 GMT" }, "", 30_000],
    [{ date, "retry-after": "Sunday, 06-Nov-94 08:50:07 GMT" }, "", 30_000],
    [{ date, "retry-after": "Sun Nov  6 08:50:07 1994" }, "", 30_000],
    [{ "retry-after": date }, "", 0],
    [{ "retry-after": "99999999999" }, "", 86_400_000],
    [{ "retry-after": "-1" }, "", undefined],
    [{ "retry-after": "soon" }, "", undefined],
    [{}, geminiLimit("RequestsPerMinute"), 34_500],
    [{}, said("Please try again in 1m2.5s."), 62_500],
    [{}, said("Please try again in 20ms."), 20],
    [{}, said("Please retry after 6 seconds."), 6000],
  ])("B24: the wait in %j %j is %s ms", async (headers, body, retryAfterMs) => {
    expect(await refusal("openrouter", 429, body, headers)).toMatchObject({ kind: "rate_limit", retryAfterMs });
  });

  test.each([
    [
      { detail: [{ msg: "Extra inputs are not permitted", input: "the secret plan" }] },
      "Extra inputs are not permitted",
    ],
    [{ message: "1 error: {'msg': 'Bad', 'input': 'the secret plan'}" }, "1 error: {'msg': 'Bad', …"],
    [said("Provider returned error", { metadata: { raw: "No such tool" } }), "Provider returned error: No such tool"],
  ])("the message of %j is the provider's own, without the input", async (body, message) => {
    expect((await refusal("openai-compatible", 422, body)).message).toBe(`HTTP 422: ${message}`);
  });

  test.each([
    ["transient", "ollama", { choices: [], error: { code: 502 } }],
    ["transient", "openrouter", { choices: [{ finish_reason: "error" }] }],
    ["rate_limit", "openrouter", { choices: [{ finish_reason: "error", error: { code: 429, message: "Slow down" } }] }],
    ["bad_generation", "openai-compatible", said("Tool call validation failed", { code: "tool_use_failed" })],
    ["rate_limit", "anthropic", { type: "error", ...said("Slow down", { type: "rate_limit_error" }) }],
    ["rate_limit", "google", said("Slow down", { code: 429, status: "RESOURCE_EXHAUSTED" })],
    [
      "quota",
      "openai",
      {
        type: "error",
        sequence_number: 1,
        ...said("No credit", { type: "insufficient_quota", code: "insufficient_quota" }),
      },
    ],
  ])("B25: %s from %s for an error inside a 200", async (kind, provider, body) => {
    const { model } = await served(
      `${provider}/x`,
      (response) => (stream ? sendEvents : sendJson)(response, stream ? [body] : body),
      { stream },
    );
    expect((await failure(ask(model))).kind).toBe(kind);
  });

  test("an endless error page is classed by its status", async () => {
    const { model } = await served(
      "ollama/x",
      (response) => keepSending(response.writeHead(503), "busy ".repeat(999)),
      { stream },
    );
    expect(await failure(ask(model))).toMatchObject({ kind: "transient", billable: false });
  });
});
