import type { AssistantContent, Message, ToolSpec } from "./model.ts";
import { wellFormed } from "./well-formed.ts";

type Part = AssistantContent[number];

const isVisible = (part: Part): boolean => part.type === "tool-call" || (part.type === "text" && /\S/.test(part.text));

/** Only the text and the tool calls: reasoning and signatures are good for the model that made them alone. */
export function portable(content: AssistantContent): AssistantContent {
  return content.filter(isVisible).map(({ providerOptions: _, ...part }) => part);
}

export const textOf = (content: AssistantContent): string =>
  content.map((part) => (part.type === "text" ? part.text : "")).join("");

/** Providers refuse a lone surrogate, and most refuse an assistant's turn that is empty or holds only reasoning. */
export function sendable(messages: Message[]): Message[] {
  return wellFormed(messages).map((message) =>
    message.role === "assistant" && !message.content.some(isVisible)
      ? { ...message, content: [...message.content, { type: "text", text: "(no reply)" }] }
      : message,
  );
}

const soundTools = new WeakSet<ToolSpec>();

/** Tools go with every request, so each is looked through only once. */
export function sendableTool(tool: ToolSpec): ToolSpec {
  if (soundTools.has(tool)) return tool;
  const mended = wellFormed(tool);
  soundTools.add(mended);
  return mended;
}
