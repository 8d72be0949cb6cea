import { createAnthropic } from "@ai-sdk/anthropic";
import { cachePoints, EPHEMERAL } from "../remote/cache-points.ts";
import type { Connect } from "../remote/remote-model.ts";
import { fetchFor, generateWith } from "./generate.ts";

const CACHED = { providerOptions: { anthropic: { cacheControl: EPHEMERAL } } };

/** No thinking budget is set: the SDK would add it on top of the output limit. */
export const connect: Connect = ({ id, url, key, stream }) => {
  const model = createAnthropic({ baseURL: url, apiKey: key, fetch: fetchFor(stream) })(id);
  return generateWith(model, stream, ({ prompt }) => {
    const points = cachePoints(prompt);
    return { prompt: prompt.map((message, place) => (points.has(place) ? { ...message, ...CACHED } : message)) };
  });
};
