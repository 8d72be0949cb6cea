import { expect, onTestFinished, test } from "vitest";
import { call, startScriptedModel } from "./scripted-model.ts";

const USER = { role: "user", content: "Go" };
const calling = (id, args = "{}") => ({
  role: "assistant",
  tool_calls: [{ id, function: { name: "f", arguments: args } }],
});
const result = (id) => ({ role: "tool", tool_call_id: id, content: "done" });

async function start(script, options) {
  const model = await startScriptedModel(script, options);
  onTestFinished(() => model.close());
  const post = (body, signal) =>
    fetch(`${model.url}/chat/completions`, { method: "POST", body: JSON.stringify(body), signal });
  return { model, post };
}

test.each([
  ["has no result", [USER, calling("a"), USER, result("a")]],
  ["follows no call", [USER, result("a")]],
  ["repeated", [USER, calling("a"), result("a"), calling("a"), result("a")]],
  ["not a string", [USER, calling("a", {}), result("a")]],
  ["not JSON", [USER, calling("a", "{"), result("a")]],
  ["request holds a lone surrogate", [{ role: "user", content: "\ud83d" }]],
  ["of a hold a lone surrogate", [USER, calling("a", '{"\\ud83d":1}'), result("a")]],
  ["maximum context length", [{ role: "user", content: "x".repeat(1000) }]],
])("a request is refused: %s", async (why, messages) => {
  const { model, post } = await start(() => call("f"), { window: 200 });
  expect((await post({ messages })).status).toBe(400);
  expect(model.rejections).toEqual([expect.stringContaining(why)]);
});

test("reasoning and extra content must each come back unchanged", async () => {
  const { post } = await start(() => ({ reasoning: "r", calls: [{ id: "a", name: "f", extra: { s: 1 } }] }));
  const { message } = (await (await post({ messages: [USER] })).json()).choices[0];
  const variants = [message, { ...message, reasoning_content: "other" }, { ...message, ...calling("a") }];
  const statuses = [];
  for (const variant of variants) statuses.push((await post({ messages: [USER, variant, result("a")] })).status);
  expect(statuses).toEqual([200, 400, 400]);
});

test("the script learns the role and the turn, and usage stays within max_tokens", async () => {
  const { model, post } = await start(() => ({ content: "Hi", usage: { input: 7, output: 900 } }));
  const tools = [{ function: { name: "read_file" } }, { function: { name: "submit_verdict" } }];
  const response = await post({ messages: [USER, calling("a"), result("a")], tools, max_tokens: 50 });
  expect((await response.json()).usage.completion_tokens).toBe(50);
  expect(model).toMatchObject({ totalTokens: 57, requests: [{ role: "verifier", turn: 2, lastText: "done" }] });
});

test("a client that hangs up is seen, and a script that throws is recorded", async () => {
  const controller = new AbortController();
  const { model, post } = await start(() => new Promise(() => controller.abort()));
  await expect(post({ messages: [USER] }, controller.signal)).rejects.toThrow();
  await model.requests[0].closed;
  expect(model).toMatchObject({ inFlight: 0, mostInFlight: 1 });

  model.setScript(() => Promise.reject(new Error("Oops")));
  expect((await post({ messages: [USER] })).status).toBe(500);
  expect(model.errors).toEqual([new Error("Oops")]);
});
