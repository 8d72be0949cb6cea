import { expect, test } from "vitest";
import { readPeerOutput } from "./output.ts";

const read = (...events) => readPeerOutput(events.map((event) => JSON.stringify(event)).join("\r\n"));
const model = { inputTokens: 100, outputTokens: 10, cacheReadInputTokens: 20, cacheCreationInputTokens: 5 };
const claude = { type: "result", is_error: false, result: "Done.", total_cost_usd: 0.25, modelUsage: { a: model } };

test("002: Claude Code's usage is counted for every model that it called", () => {
  const both = { ...claude, modelUsage: { a: model, b: model } };
  const expected = { text: "Done.", usage: { input: 250, output: 20, cached: 40, usd: 0.25 } };
  expect(read(both)).toEqual(expected);
  expect(read([{ type: "system" }, both])).toEqual(expected);
});

test("002: Codex gives its last message and its tokens, but no cost", () => {
  const item = (type, text) => ({ type: "item.completed", item: { type, text } });
  const usage = { input_tokens: 2400, cached_input_tokens: 400, output_tokens: 100 };
  expect(
    read(item("agent_message", "Looking."), item("agent_message", "Done."), item("reasoning", "Hm."), {
      type: "turn.completed",
      usage,
    }),
  ).toEqual({ text: "Done.", usage: { input: 2400, output: 100, cached: 400 } });
});

test("002: opencode's steps are added up", () => {
  const tokens = { input: 1000, output: 50, reasoning: 5, cache: { write: 10, read: 200 } };
  const step = { type: "step_finish", part: { tokens, cost: 0.5 } };
  expect(read(step, { type: "text", part: { text: "Done." } }, step)).toEqual({
    text: "Done.",
    usage: { input: 2420, output: 110, cached: 400, usd: 1 },
  });
});

test("002: a failure that a peer reports is read as one", () => {
  expect(read({ ...claude, is_error: true, result: "No credit" }).error).toBe("No credit");
  expect(read({ type: "turn.failed", error: { message: "No credit" } }).error).toBe("No credit");
  expect(read({ type: "error", error: { name: "APIError", data: { message: "No credit" } } }).error).toBe("No credit");
});

test("002: a peer's events with no message are an empty report", () => {
  expect(read({ type: "thread.started" })).toEqual({ text: "" });
  expect(read({ type: "step_start" })).toEqual({ text: "" });
});

test("002: a peer cannot give money or tokens back", () => {
  expect(read({ ...claude, total_cost_usd: -5 }).usage.usd).toBeUndefined();
  expect(read({ ...claude, modelUsage: { a: { ...model, inputTokens: -1 } } })).toEqual({ text: "Done." });
});

test("002: any other output is the report itself", () => {
  const text = 'Found it.\n{"type": "other"}\n{"broken\n';
  expect(readPeerOutput(text)).toEqual({ text });
});
