import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { Attempt } from "../remote/attempt.ts";
import type { Connect } from "../remote/remote-model.ts";
import { fetchFor, generateWith } from "./generate.ts";

const CUT = JSON.stringify({ candidates: [{ finishReason: "MAX_TOKENS" }] });

export const connect: Connect = ({ id, url, key, stream }) => {
  const send = fetchFor(stream);
  // The SDK continues a long reply with further requests, each billed for the whole prompt again. Only one is reserved.
  const sendOnce: typeof fetch = async (address, init) =>
    Attempt.of(init).hasSent ? new Response(stream ? `data: ${CUT}\n\n` : CUT) : send(address, init);
  return generateWith(createGoogleGenerativeAI({ baseURL: url, apiKey: key, fetch: sendOnce })(id), stream);
};
