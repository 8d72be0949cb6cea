import { createOpenAI } from "@ai-sdk/openai";
import type { Connect } from "../remote/remote-model.ts";
import { fetchFor, generateWith } from "./generate.ts";

/** These refuse a request for encrypted reasoning. Any other name, an alias included, may be a model that reasons. */
const NEVER_REASONS = /gpt-[34]|-chat/;

/** With `store: false` reasoning comes back encrypted, so a conversation depends on nothing that OpenAI keeps. */
export const connect: Connect = ({ id, url, key, stream }) => {
  const model = createOpenAI({ baseURL: url, apiKey: key, fetch: fetchFor(stream) }).responses(id);
  const include = NEVER_REASONS.test(id) ? undefined : ["reasoning.encrypted_content"];
  return generateWith(model, stream, ({ tools }) => ({
    providerOptions: { openai: { store: false, include } },
    // The Responses API is strict unless told otherwise, and then every optional field becomes required.
    tools: tools?.map((tool) => ({ ...tool, strict: false })),
  }));
};
