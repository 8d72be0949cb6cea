import type { JSONObject } from "@ai-sdk/provider";
import type { AssistantContent, Message } from "../model.ts";
import type { Draft, DraftText } from "../reply.ts";
import type { Completion } from "./completion.ts";

/**
 * A message's reasoning fields are stored on its reasoning part. Those named in `textFields` hold the part's text.
 * `callIds` are the ids that the server gave its calls, by which `reasoning_details` refer to them.
 */
type Stored = { textFields: string[]; fields: JSONObject; callIds?: string[] };

export function keepReasoning(draft: Draft, { reasoningFields, toolCalls }: Completion): Draft {
  const calls = draft.parts.filter((part) => part.type === "tool-call");
  for (const [position, call] of calls.entries()) {
    const extra = toolCalls.extras[position];
    if (extra) call.providerOptions = { openaiCompatible: { extra_content: extra } };
  }
  const entries = Object.entries(reasoningFields);
  if (entries.length === 0) return draft;

  const text = `${reasoningFields.reasoning_content || reasoningFields.reasoning || ""}`;
  const stored: Stored = {
    textFields: entries.filter(([, value]) => value === text).map(([name]) => name),
    fields: Object.fromEntries(entries.filter(([, value]) => value !== text)),
    ...(reasoningFields.reasoning_details && { callIds: calls.map((call) => call.id) }),
  };
  const reasoning: DraftText = { type: "reasoning", text, providerOptions: { chat: stored } };
  return { ...draft, parts: [reasoning, ...draft.parts] };
}

/** The SDK would send all reasoning as `reasoning_content`, which servers that call it something else refuse. */
export function restoreReasoning(message: Message): Message {
  if (message.role !== "assistant") return message;
  const reasoning = message.content.find((part) => part.type === "reasoning");
  const stored = reasoning?.providerOptions?.chat as Stored | undefined;
  if (!reasoning || !stored) return message;

  const fields = { ...stored.fields, ...Object.fromEntries(stored.textFields.map((name) => [name, reasoning.text])) };
  if (stored.callIds) fields.reasoning_details = followCalls(fields.reasoning_details, stored.callIds, message.content);
  const content = message.content.filter((part) => part !== reasoning);
  return { ...message, content, providerOptions: { openaiCompatible: fields } };
}

/** A signature must go on naming its call after the call was given another id. */
function followCalls(details: unknown, callIds: string[], content: AssistantContent): JSONObject[] {
  const calls = content.filter((part) => part.type === "tool-call");
  return (details as JSONObject[]).map((detail) => {
    const call = detail.id ? calls[callIds.indexOf(`${detail.id}`)] : undefined;
    return call ? { ...detail, id: call.toolCallId } : detail;
  });
}
