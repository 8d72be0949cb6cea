import { createAnthropic } from "@ai-sdk/anthropic";
import type { Connect } from "../remote/remote-model.ts";
import { fetchFor, generateWith } from "./generate.ts";

const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };

/** No thinking budget is set: the SDK would add it on top of the output limit. */
export const connect: Connect = ({ id, url, key, stream }) => {
  const model = createAnthropic({ baseURL: url, apiKey: key, fetch: fetchFor(stream) })(id);
  // One cache point follows the conversation. Another ends the tools and the system prompt, which a role's agents share.
  return generateWith(model, stream, ({ prompt }) => ({
    providerOptions: CACHED,
    prompt: prompt[0]?.role === "system" ? prompt.with(0, { ...prompt[0], providerOptions: CACHED }) : prompt,
  }));
};
