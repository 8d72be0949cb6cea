import { StringDecoder } from "node:string_decoder";
import { createOpenAICompatible, type OpenAICompatibleProviderSettings } from "@ai-sdk/openai-compatible";
import { createParser } from "eventsource-parser";
import { Attempt, type BodyReader } from "../remote/attempt.ts";
import { unreadable } from "../remote/failures.ts";
import type { Connect } from "../remote/remote-model.ts";
import { wholeResponse } from "../remote/responses.ts";
import { draftOf, endedEarly } from "../remote/results.ts";
import { Completion } from "./completion.ts";
import { keepReasoning, restoreReasoning } from "./reasoning.ts";

const STREAMED = { stream: true, stream_options: { include_usage: true } };
const CACHED = { cache_control: { type: "ephemeral" } };

const completions = new WeakMap<Attempt, Completion>();

/**
 * Chat completions: `openai-compatible`, `ollama` and `openrouter`. A stream is gathered below the SDK, which then reads
 * it as a whole reply. Its own `doStream` loses object arguments and reasoning details, and takes several times the CPU.
 */
export const connect: Connect = ({ name, id, url, key, stream }) => {
  // Claude caches only when asked to.
  const additions = { ...(stream && STREAMED), ...(name.startsWith("openrouter/anthropic/") && CACHED) };
  const model = createOpenAICompatible({
    name: "chat",
    baseURL: url,
    apiKey: key,
    transformRequestBody: (body) => Object.assign(body, additions),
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

const convertUsage: OpenAICompatibleProviderSettings["convertUsage"] = (usage) => {
  const input = usage?.prompt_tokens ?? 0;
  const { cached_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage?.prompt_tokens_details ?? {};
  // Gemini and xAI bill reasoning but count it only in the total.
  const output = Math.max(usage?.completion_tokens ?? 0, (usage?.total_tokens ?? 0) - input);
  return {
    inputTokens: { total: input, noCache: undefined, cacheRead: cacheRead ?? 0, cacheWrite: Number(cacheWrite) || 0 },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
  };
};
