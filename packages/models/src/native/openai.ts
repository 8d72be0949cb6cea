import { createHash } from "node:crypto";
import { createOpenAI } from "@ai-sdk/openai";
import type { ModelRequest } from "../model.ts";
import type { Connect } from "../remote/remote-model.ts";
import { fetchFor, generateWith } from "./generate.ts";

/** These refuse a request for encrypted reasoning. Any other name, an alias included, may be a model that reasons. */
const NEVER_REASONS = /gpt-[34]|-chat/;

/**
 * Calls with one key and one opening go to the machine that has them cached, up to about 15 a minute. A role's agents
 * all open alike, so each conversation needs a key of its own.
 */
const cacheKeyOf = ({ runId, agent }: ModelRequest["caller"]): string =>
  createHash("sha256").update(`${runId} ${agent}`).digest("base64url");

/** With `store: false` reasoning comes back encrypted, so a conversation depends on nothing that OpenAI keeps. */
export const connect: Connect = ({ id, url, key, stream }) => {
  const model = createOpenAI({ baseURL: url, apiKey: key, fetch: fetchFor(stream) }).responses(id);
  const include = NEVER_REASONS.test(id) ? undefined : ["reasoning.encrypted_content"];
  return generateWith(model, stream, ({ tools }, caller) => ({
    providerOptions: { openai: { store: false, include, promptCacheKey: cacheKeyOf(caller) } },
    // The Responses API is strict unless told otherwise, and then every optional field becomes required.
    tools: tools?.map((tool) => ({ ...tool, strict: false })),
  }));
};
