import { ModelError, type ModelErrorKind, type ModelOptions } from "../model.ts";
import { statedWindow } from "../window.ts";
import { retryAfterMs } from "./retry-after.ts";

export type ResponseHeaders = Record<string, string | string[] | undefined>;

/** An error inside a 200 response has no status of its own. */
type Refusal = { status?: number; headers?: ResponseHeaders; body: string };
type Facts = { status: number; text: string; hasWait: boolean };

const MOST_MESSAGE = 600;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "i");

const BAD_GENERATION = anyOf("tool_use_failed", "output_parse_failed", "(error parsing|failed to parse) tool call");
const TOO_LONG = anyOf(
  "context_length_exceeded",
  "exceed_context_size",
  "maximum (context|prompt) length",
  "(prompt|input) is too long",
  "exceeds?( \\w+){0,3} context (window|size|limit|length)",
  "input token count.{0,40}exceeds",
  "reduce the length of the messages",
  "context length of only",
  "maximum model length",
  // Larger than a whole minute's allowance, so no wait would help.
  "request too large",
);
const OUT_OF_CREDIT = anyOf(
  "insufficient[_ ](quota|balance|credits?|funds)",
  "billing_(error|hard_limit|not_active)",
  "credit balance is too low",
  "credits are depleted",
  "reached your specified.{0,20} usage limits",
  "spend(ing)?[_ ](cap|limit)",
  "key limit exceeded",
);
/** Gemini words every limit alike, and names a wait of seconds even when the day's quota is gone or was never there. */
const GEMINI_QUOTA_GONE = /"quotaId":\s*"\w*PerDay|limit: 0\b/;
const SHORT_WINDOW = /per[-_ ]?(min|sec)/i;
const LONG_WINDOW = anyOf("per[-_ ]?(day|month)", "daily", "monthly", "exceeded your current quota");

const STATUS_OF_TYPE: [pattern: RegExp, status: number][] = [
  [/rate_limit|RESOURCE_EXHAUSTED/, 429],
  [/invalid_request|invalid_prompt|authentication_error|permission_error|not_found/, 400],
];

export function failureOf({ status: httpStatus, headers = {}, body }: Refusal): ModelError {
  const json = parseOrUndefined(body);
  const message = messagesIn(json).join(": ") || (json === undefined ? body.replace(/<[^<>]*>/g, " ") : "");
  const codes = valuesAt(json, ["code", "type", "status", "statusCode", "quotaId"]);
  const status =
    httpStatus ??
    codes.map(Number).find((code) => code >= 400 && code < 600) ??
    STATUS_OF_TYPE.find(([pattern]) => pattern.test(codes.join()))?.[1] ??
    500;
  const wait = retryAfterMs(headers, body);
  const isGone = status === 429 && GEMINI_QUOTA_GONE.test(body);
  const kind = isGone ? "quota" : kindOf({ status, text: `${codes} ${message}`, hasWait: wait !== undefined });

  const origin = httpStatus ? `HTTP ${httpStatus}` : "Error in the reply";
  const detail = message.trim() || codes.join(", ") || "no reason given";
  // A gateway that gives up does not stop the model behind it.
  const billable = !httpStatus || kind === "bad_generation" || httpStatus === 504 || httpStatus === 524;
  const canRetry = kind === "rate_limit" || kind === "transient";
  return new ModelError(kind, `${origin}: ${detail}`, {
    billable,
    retryAfterMs: canRetry ? wait : undefined,
    contextWindow: kind === "context" ? statedWindow(message, body) : undefined,
  });
}

function kindOf({ status, text, hasWait }: Facts): ModelErrorKind {
  if (BAD_GENERATION.test(text)) return "bad_generation";
  if (status === 413 || TOO_LONG.test(text)) return "context";
  if (status === 429 && SHORT_WINDOW.test(text)) return "rate_limit";
  if (status === 402 || OUT_OF_CREDIT.test(text)) return "quota";
  if (status === 429) return !hasWait && LONG_WINDOW.test(text) ? "quota" : "rate_limit";
  return status === 408 || status === 409 || (status >= 500 && status !== 501) ? "transient" : "fatal";
}

/** A gateway that has already sent its 200 can report an error only in the body. */
export function throwIfError(body: string): void {
  const { error } = (parseOrUndefined(body) ?? {}) as { error?: unknown };
  if (error) throw failureOf({ body: JSON.stringify({ error }) });
}

/** Whatever the SDK threw or put in an `error` part. Its errors carry the prompt, so none is passed on. */
export function sdkFailure(error: unknown, hasSent: boolean): ModelError {
  if (!(error instanceof Error)) return failureOf({ body: JSON.stringify({ error }) });
  if (!hasSent) return new ModelError("fatal", `The request could not be made: ${error.message}`);
  const { responseBody, value } = error as { responseBody?: string; value?: unknown };
  const body = responseBody ?? JSON.stringify(value) ?? "";
  if (valuesAt(parseOrUndefined(body), ["message"]).length > 0) return failureOf({ body });
  return unreadable();
}

export const unreadable = (): ModelError =>
  new ModelError("transient", "The reply is not in the provider's format. Is the base URL right?", { billable: true });

/** One bounded line with no key in it. Validation errors from Python servers go on to quote the prompt as `input`. */
export function presentable(error: ModelError, { key = "", redact }: Pick<ModelOptions, "key" | "redact">): ModelError {
  const message = redact?.(error.message) ?? error.message;
  // Local servers take any key, and hiding one like "x" would only garble the message.
  const keyless = key.length >= 8 ? message.replaceAll(key, "[key]") : message;
  const line = keyless.replace(/['"]input['"]:.*/s, "…").replace(/[\s\p{Cc}]+/gu, " ");
  const bounded = line.length > MOST_MESSAGE ? `${line.slice(0, MOST_MESSAGE)}…` : line;
  return new ModelError(error.kind, bounded.toWellFormed(), error);
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** `raw` is where OpenRouter puts the upstream provider's words. */
const messagesIn = (json: unknown): string[] => [
  ...new Set(valuesAt(json, ["error", "message", "detail", "msg", "raw"])),
];

const ENVELOPES = ["error", "response", "message", "detail", "details", "metadata", "violations"];

/** The plain values under these keys, in any of the envelopes that providers put around an error. */
function valuesAt(json: unknown, keys: string[], depth = 8): string[] {
  if (typeof json !== "object" || json === null || depth === 0) return [];
  return Object.entries(json).flatMap(([key, value]) => {
    if (typeof value !== "object") return keys.includes(key) ? [`${value}`] : [];
    return Array.isArray(json) || ENVELOPES.includes(key) ? valuesAt(value, keys, depth - 1) : [];
  });
}
