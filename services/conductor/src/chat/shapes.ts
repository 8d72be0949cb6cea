import type { Answer, Failure } from "./ending.ts";

/** What every part of one reply repeats. */
export type Heading = { id: string; created: number; model: string };

/** A failed run has no type of its own: in a stream the AI SDK retries an error of any type that it does not know. */
const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  429: "rate_limit_error",
};

export function errorBody({ status, code, message, errors, remarks }: Failure): object {
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "server_error");
  // This is the one field of a run that the caller knows by another name.
  const renamed = (text: string): string => text.replace(/^outputSchema/, "response_format");
  const param = errors?.[0] ? renamed(errors[0].field) : null;
  return { error: { message: renamed(message), type, param, code, tutti: remarks } };
}

const usageOf = ({ usage: { inputTokens, outputTokens, cachedTokens } }: Answer): object => ({
  prompt_tokens: inputTokens,
  completion_tokens: outputTokens,
  total_tokens: inputTokens + outputTokens,
  prompt_tokens_details: { cached_tokens: cachedTokens },
});

export function completion(heading: Heading, answer: Answer): object {
  const message = { role: "assistant", content: answer.content, refusal: null };
  const choices = [{ index: 0, message, logprobs: null, finish_reason: "stop" }];
  return { ...heading, object: "chat.completion", choices, usage: usageOf(answer), tutti: answer.remarks };
}

const chunk = (heading: Heading, choices: object[], more?: object): object => ({
  ...heading,
  object: "chat.completion.chunk",
  choices,
  ...more,
});
const choice = (delta: object, finish: "stop" | null = null): object[] => [{ index: 0, delta, finish_reason: finish }];

export const firstChunk = (heading: Heading): object => chunk(heading, choice({ role: "assistant", content: "" }));

export const lastChunks = (heading: Heading, answer: Answer, withUsage: boolean): object[] => [
  chunk(heading, choice({ content: answer.content })),
  chunk(heading, choice({}, "stop"), { tutti: answer.remarks }),
  ...(withUsage ? [chunk(heading, [], { usage: usageOf(answer) })] : []),
];
