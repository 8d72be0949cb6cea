import { StringDecoder } from "node:string_decoder";
import { convertToOpenAICompatibleChatMessages, prepareTools } from "@ai-sdk/openai-compatible/internal";
import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { createParser } from "eventsource-parser";
import type { Attempt, BodyReader } from "../remote/attempt.ts";
import { cachePoints, EPHEMERAL } from "../remote/cache-points.ts";
import { unreadable } from "../remote/failures.ts";
import type { Connect } from "../remote/remote-model.ts";
import { draftOf, endedEarly } from "../remote/results.ts";
import { Completion } from "./completion.ts";
import { keepReasoning, restoreReasoning } from "./reasoning.ts";

type Tool = NonNullable<LanguageModelV3CallOptions["tools"]>[number];
type ChatMessage = { role: string; content?: string | object[] | null };

const STREAMED = { stream: true, stream_options: { include_usage: true } };

/**
 * Chat completions: `openai-compatible`, `ollama` and `openrouter`. The SDK converts the request, and `Completion` reads
 * the reply: the SDK's own reader loses object arguments and reasoning details, and takes several times the CPU.
 */
export const connect: Connect = ({ name, id, url, key, stream }) => {
  const isClaude = /^openrouter\/~?anthropic\//.test(name);
  const address = new URL(`${url}/chat/completions`);
  const headers = {
    "content-type": "application/json",
    "user-agent": "tutti",
    ...(key && { authorization: `Bearer ${key}` }),
  };

  return async ({ prompt, tools, maxOutputTokens }, attempt) => {
    const messages = convertToOpenAICompatibleChatMessages(prompt.map(restoreReasoning));
    const fields = JSON.stringify({
      model: id,
      max_tokens: maxOutputTokens,
      messages: isClaude ? withCachePoints(messages) : messages,
      ...(stream && STREAMED),
    });
    const body = tools?.length ? `${fields.slice(0, -1)},"tools":[${tools.map(toolJson).join()}]}` : fields;
    const completion = await receive(attempt, address, { headers, body }, stream);
    return keepReasoning(draftOf(completion.result), completion);
  };
};

const toolJsons = new WeakMap<object, string>();

/** Tools are often half of a request, and the same in each. */
function toolJson(tool: Tool): string {
  const json = toolJsons.get(tool) ?? JSON.stringify(prepareTools({ tools: [tool] }).tools?.[0]);
  toolJsons.set(tool, json);
  return json;
}

async function receive(attempt: Attempt, address: URL, init: RequestInit, stream: boolean): Promise<Completion> {
  const completion = new Completion(attempt);
  const chunks: Buffer[] = [];
  let isStream = stream;
  try {
    await attempt.send(address, init, (headers) => {
      // Not every server answers in the form that was asked for.
      const type = `${headers["content-type"]}`;
      isStream = stream ? !type.includes("json") : type.includes("event-stream");
      return isStream ? eventReader(completion, attempt) : (chunk) => void chunks.push(chunk);
    });
  } catch (error) {
    // After the finish reason only the usage can be missing, and that is not worth paying for the reply twice.
    if (!completion.finishReason) throw error;
  }
  if (isStream && !completion.finishReason) throw endedEarly();
  if (!isStream && !completion.add(Buffer.concat(chunks).toString(), true)) throw unreadable();
  return completion;
}

function eventReader(completion: Completion, attempt: Attempt): BodyReader {
  const decoder = new StringDecoder();
  const parser = createParser({
    onEvent({ data }) {
      if (data === "[DONE]") return attempt.expectEnd();
      if (data !== "") completion.add(data, false);
      if (!attempt.isOverrun) return;
      completion.finishReason = "length";
      throw endedEarly();
    },
  });
  return (chunk) => parser.feed(decoder.write(chunk));
}

/** Marks on blocks work on every route to Claude, and a mark on the whole request only on some. */
function withCachePoints(messages: ChatMessage[]): ChatMessage[] {
  const points = cachePoints(messages);
  return messages.map((message, place) => {
    if (!points.has(place) || !message.content) return message;
    const blocks = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
    return { ...message, content: blocks.with(-1, { ...blocks.at(-1), cache_control: EPHEMERAL }) };
  });
}
