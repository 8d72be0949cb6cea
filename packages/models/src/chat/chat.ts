import { StringDecoder } from "node:string_decoder";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createParser } from "eventsource-parser";
import { Attempt, type BodyReader } from "../remote/attempt.ts";
import { cachePoints, EPHEMERAL } from "../remote/cache-points.ts";
import { unreadable } from "../remote/failures.ts";
import type { Connect } from "../remote/remote-model.ts";
import { wholeResponse } from "../remote/responses.ts";
import { draftOf, endedEarly } from "../remote/results.ts";
import { Completion } from "./completion.ts";
import { keepReasoning, restoreReasoning } from "./reasoning.ts";
import { convertUsage } from "./usage.ts";

type ChatMessage = { role: string; content: string | object[] | null };

const STREAMED = { stream: true, stream_options: { include_usage: true } };

const completions = new WeakMap<Attempt, Completion>();

/**
 * Chat completions: `openai-compatible`, `ollama` and `openrouter`. A stream is gathered below the SDK, which then reads
 * it as a whole reply. Its own `doStream` loses object arguments and reasoning details, and takes several times the CPU.
 */
export const connect: Connect = ({ name, id, url, key, stream }) => {
  const isClaude = /^openrouter\/~?anthropic\//.test(name);
  const model = createOpenAICompatible({
    name: "chat",
    baseURL: url,
    apiKey: key,
    transformRequestBody: (body) =>
      Object.assign(body, stream && STREAMED, isClaude && { messages: withCachePoints(body.messages) }),
    convertUsage,
    fetch: async (address, init = {}) => {
      const attempt = Attempt.of(init);
      const completion = await receive(attempt, `${address}`, init, stream);
      completions.set(attempt, completion);
      return wholeResponse(Buffer.from(JSON.stringify(completion)));
    },
  }).chatModel(id);

  return async (request, attempt) => {
    const draft = draftOf(await model.doGenerate({ ...request, prompt: request.prompt.map(restoreReasoning) }));
    return keepReasoning(draft, completions.get(attempt) as Completion);
  };
};

async function receive(attempt: Attempt, address: string, init: RequestInit, stream: boolean): Promise<Completion> {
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
