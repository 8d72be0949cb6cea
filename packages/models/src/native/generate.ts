import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { ModelRequest } from "../model.ts";
import { Attempt } from "../remote/attempt.ts";
import { throwIfError, unreadable } from "../remote/failures.ts";
import type { Generate } from "../remote/remote-model.ts";
import { draftOf, isUnfinished } from "../remote/results.ts";
import { gather } from "./gather.ts";
import { wholeResponse } from "./whole-response.ts";

type Adapt = (
  request: LanguageModelV3CallOptions,
  caller: ModelRequest["caller"],
) => Partial<LanguageModelV3CallOptions>;

/** Calls a provider's own API through its SDK, with what `adapt` adds to each request. */
export function generateWith(model: LanguageModelV3, stream: boolean, adapt?: Adapt): Generate {
  return async (plain, attempt, caller) => {
    const request = { ...plain, ...adapt?.(plain, caller), abortSignal: attempt.newSignal() };
    if (stream) return draftOf(await gather((await model.doStream(request)).stream, attempt));
    const result = await model.doGenerate(request);
    if (result.content.length === 0 && isUnfinished(result)) throw unreadable();
    for (const part of result.content) if (part.type === "text") attempt.show(part.text);
    return draftOf(result);
  };
}

export const fetchFor = (stream: boolean): typeof fetch => (stream ? fetchStream : fetchWhole);

const fetchWhole: typeof fetch = async (address, init = {}) => {
  const chunks: Buffer[] = [];
  await Attempt.of(init).send(new URL(`${address}`), init, () => (chunk) => void chunks.push(chunk));
  const body = Buffer.concat(chunks);
  throwIfError(body.toString());
  return wholeResponse(body);
};

const fetchStream: typeof fetch = (address, init = {}) =>
  new Promise((resolve, reject) => {
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        const received = Attempt.of(init).send(new URL(`${address}`), init, () => {
          resolve(new Response(body));
          return (chunk) => controller.enqueue(chunk);
        });
        received
          .then(() => controller.close())
          .catch((error) => {
            reject(error);
            controller.error(error);
          });
      },
    });
  });
