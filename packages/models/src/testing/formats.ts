import { sendEvents, sendJson, served } from "./harness.ts";

/**
 * One reply in each provider's format: signed reasoning, text, then a call. With `cut`, the output limit ends the call.
 * `opening` is a stream up to its first text, and `more(text)` and `thought(text)` go on from there.
 */
export const FORMATS = [
  { name: "anthropic/claude-sonnet-4-5", reply: anthropic },
  { name: "openai/gpt-5", reply: openai },
  { name: "google/gemini-3-flash-preview", reply: google },
  { name: "openrouter/qwen/qwen3", reply: chat },
];

/** Serves a format's reply, whole or streamed. */
export function replying({ name, reply }, { stream, cut = false, ...options }) {
  const { whole, events } = reply(cut);
  return served(name, (response) => (stream ? sendEvents(response, events) : sendJson(response, whole)), {
    stream,
    ...options,
  });
}

const ARGUMENTS = '{"path":"a"}';
const written = (cut) => (cut ? ARGUMENTS.slice(0, -3) : ARGUMENTS);

function anthropic(cut) {
  const usage = { input_tokens: 60, cache_read_input_tokens: 40, cache_creation_input_tokens: 0, output_tokens: 30 };
  const message = { type: "message", id: "m", model: "claude", role: "assistant", usage };
  const toolUse = { type: "tool_use", id: "toolu_1", name: "read_file" };
  const stop_reason = cut ? "max_tokens" : "tool_use";
  const start = (index, content_block) => ({ type: "content_block_start", index, content_block });
  const delta = (index, delta) => ({ type: "content_block_delta", index, delta });
  const stop = (index) => ({ type: "content_block_stop", index });
  const thought = (thinking) => delta(0, { type: "thinking_delta", thinking });
  const more = (text) => delta(1, { type: "text_delta", text });
  const thinking = [{ type: "message_start", message }, start(0, { type: "thinking", thinking: "" })];
  const opening = [
    ...thinking,
    thought("Hm."),
    delta(0, { type: "signature_delta", signature: "SIGNED" }),
    stop(0),
    start(1, { type: "text", text: "" }),
    more("Looking."),
  ];
  const content = [
    { type: "thinking", thinking: "Hm.", signature: "SIGNED" },
    { type: "text", text: "Looking." },
    { ...toolUse, input: { path: "a" } },
  ];
  return {
    whole: { ...message, content, stop_reason },
    events: [
      ...opening,
      stop(1),
      start(2, { ...toolUse, input: {} }),
      delta(2, { type: "input_json_delta", partial_json: written(cut) }),
      ...(cut ? [] : [stop(2)]),
      { type: "message_delta", delta: { stop_reason }, usage },
      { type: "message_stop" },
    ],
    thinking,
    thought,
    opening,
    more,
    idle: { type: "ping" },
    overloaded: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  };
}

function openai(cut) {
  const reasoning = {
    type: "reasoning",
    id: "rs_1",
    encrypted_content: "SIGNED",
    summary: [{ type: "summary_text", text: "Hm." }],
  };
  const message = {
    type: "message",
    id: "msg_1",
    role: "assistant",
    content: [{ type: "output_text", text: "Looking.", annotations: [] }],
  };
  const call = {
    type: "function_call",
    id: "fc_1",
    call_id: "call_1",
    name: "read_file",
    arguments: written(cut),
    status: cut ? "incomplete" : "completed",
  };
  const usage = { input_tokens: 100, input_tokens_details: { cached_tokens: 40 }, output_tokens: 30 };
  const response = {
    id: "r",
    created_at: 1,
    model: "gpt-5",
    usage,
    incomplete_details: cut ? { reason: "max_output_tokens" } : null,
  };
  const item = (stage, output_index, item) => ({ type: `response.output_item.${stage}`, output_index, item });
  const thought = (delta) => ({
    type: "response.reasoning_summary_text.delta",
    item_id: "rs_1",
    summary_index: 0,
    delta,
  });
  const more = (delta) => ({ type: "response.output_text.delta", item_id: "msg_1", delta });
  const thinking = [{ type: "response.created", response }, item("added", 0, { type: "reasoning", id: "rs_1" })];
  const opening = [
    ...thinking,
    thought("Hm."),
    item("done", 0, reasoning),
    item("added", 1, message),
    more("Looking."),
  ];
  return {
    whole: { ...response, output: [reasoning, message, call] },
    events: [
      ...opening,
      item("done", 1, message),
      item("added", 2, { ...call, arguments: "" }),
      { type: "response.function_call_arguments.delta", item_id: "fc_1", output_index: 2, delta: call.arguments },
      item("done", 2, call),
      { type: cut ? "response.incomplete" : "response.completed", response },
    ],
    thinking,
    thought,
    opening,
    more,
    idle: { type: "keepalive" },
    overloaded: {
      type: "error",
      sequence_number: 1,
      error: { type: "server_error", code: "server_error", message: "Overloaded" },
    },
  };
}

function google(cut) {
  const usageMetadata = {
    promptTokenCount: 100,
    cachedContentTokenCount: 40,
    candidatesTokenCount: 10,
    thoughtsTokenCount: 20,
  };
  const chunk = (parts, finishReason) => ({
    candidates: [{ content: { role: "model", parts }, finishReason }],
    usageMetadata,
  });
  const call = { functionCall: { name: "read_file", args: { path: "a" } }, thoughtSignature: "SIGNED" };
  const finishReason = cut ? "MAX_TOKENS" : "STOP";
  const thought = (text) => chunk([{ text, thought: true }]);
  const more = (text) => chunk([{ text }]);
  const opening = [thought("Hm."), more("Looking.")];
  return {
    whole: chunk([{ text: "Hm.", thought: true }, { text: "Looking." }, call], finishReason),
    events: [...opening, chunk([call], finishReason)],
    thinking: [],
    thought,
    opening,
    more,
    idle: more(""),
    overloaded: { error: { code: 503, status: "UNAVAILABLE", message: "Overloaded" } },
  };
}

function chat(cut) {
  const usage = { prompt_tokens: 100, prompt_tokens_details: { cached_tokens: 40 }, completion_tokens: 30 };
  const reasoning = { reasoning: "Hm.", reasoning_details: [{ type: "reasoning.encrypted", data: "SIGNED" }] };
  const tool_calls = [{ index: 0, id: "call_1", function: { name: "read_file", arguments: written(cut) } }];
  const finish_reason = cut ? "length" : "tool_calls";
  const chunk = (delta) => ({ choices: [{ delta }] });
  const more = (content) => chunk({ content });
  const opening = [chunk(reasoning), more("Looking.")];
  return {
    whole: { choices: [{ message: { ...reasoning, content: "Looking.", tool_calls }, finish_reason }], usage },
    events: [...opening, chunk({ tool_calls }), { choices: [{ delta: {}, finish_reason }], usage }],
    thinking: [],
    thought: (reasoning_content) => chunk({ reasoning_content }),
    opening,
    more,
    idle: more(""),
    overloaded: { choices: [], error: { code: 502, message: "Overloaded" } },
  };
}
