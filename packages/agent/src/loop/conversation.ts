import { type AssistantContent, type Message, portable } from "@tutti/models";
import { framed } from "../brief/frame.ts";
import { callsOf, type Entry, type Reply, type Result } from "./journal.ts";

type Exchange = { reply?: Reply; results: Result[]; said: string[]; wasCutOff?: boolean };

/** What a provider may add around a message, in tokens. */
export const MESSAGE_OVERHEAD = 32;

export const OUTCOME_UNKNOWN = "Outcome unknown: the service was interrupted while this ran, and has not run it again.";

/** A view of the journal as a model's messages. Between compactions each request extends the last, and can be cached. */
export function messagesOf(system: string, view: readonly Entry[], model: string): Message[] {
  const exchanges: Exchange[] = [{ results: [], said: [] }];
  for (const entry of view) {
    const exchange = exchanges.at(-1) as Exchange;
    if (entry.kind === "reply") exchanges.push({ reply: entry, results: [], said: [] });
    else if (entry.kind === "result") exchange.results.push(entry);
    else if ("text" in entry && entry.text) exchange.said.push(entry.text);
    if (entry.kind === "started" || entry.kind === "result") exchange.wasCutOff = entry.kind === "started";
  }
  return [{ role: "system", content: system }, ...exchanges.flatMap((exchange) => exchangeMessages(exchange, model))];
}

function exchangeMessages({ reply, results, said, wasCutOff }: Exchange, model: string): Message[] {
  const assistant: Message[] = reply ? [{ role: "assistant", content: contentOf(reply, model) }] : [];
  const calls = reply ? callsOf(reply) : [];
  if (calls.length === 0) return [...assistant, { role: "user", content: [{ type: "text", text: said.join("\n\n") }] }];

  // What is said next rides on the last result: some providers refuse a user message straight after a tool's.
  const content = calls.map(({ id, name }, position) => {
    const result = results[position];
    const unanswered = wasCutOff && position === results.length ? OUTCOME_UNKNOWN : "This call was not run.";
    const parts = [result ? resultText(result) : unanswered, ...(position === calls.length - 1 ? said : [])].filter(
      Boolean,
    );
    const output = { type: "text", value: parts.join("\n\n") || "Received." } as const;
    return { type: "tool-result", toolCallId: id, toolName: name, output } as const;
  });
  return [...assistant, { role: "tool", content }];
}

function resultText({ outcome, data, remark, warning }: Result): string {
  const label = outcome === "ok" || outcome === "recalled" ? "" : "Error: ";
  return [data && framed(data), remark && `${label}${remark}`, warning].filter(Boolean).join("\n");
}

function contentOf({ reply, recovered, model: author }: Reply, model: string): AssistantContent {
  const content = author === model ? reply.content : portable(reply.content);
  if (recovered) {
    const calls = recovered.map(
      ({ id, name, input }) => ({ type: "tool-call", toolCallId: id, toolName: name, input }) as const,
    );
    return [...content.filter(({ type }) => type !== "text"), ...calls];
  }
  const saysSomething = content.some((part) => part.type === "tool-call" || (part.type === "text" && part.text.trim()));
  // Providers refuse an assistant message with nothing in it.
  return saysSomething
    ? content
    : [...content.filter(({ type }) => type !== "text"), { type: "text", text: "(no reply)" }];
}

/** An upper bound on a request's tokens: what the model last counted, and a token for each byte since. */
export function inputBound(fixedBytes: number, view: readonly Entry[], model: string): number {
  let bytes = 0;
  for (const entry of view.toReversed()) {
    if (entry.kind === "reply" && entry.model === model && !entry.lastWord)
      return entry.tokens + bytes + MESSAGE_OVERHEAD;
    if (entry.kind !== "reply" && entry.kind !== "result" && !("text" in entry)) continue;
    const text =
      entry.kind === "reply"
        ? JSON.stringify(entry.reply.content)
        : entry.kind === "result"
          ? resultText(entry)
          : entry.text;
    bytes += Buffer.byteLength(text) + MESSAGE_OVERHEAD;
  }
  return fixedBytes + bytes;
}
