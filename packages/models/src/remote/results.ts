import type {
  LanguageModelV3Content,
  LanguageModelV3FinishReason,
  LanguageModelV3GenerateResult,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import { ModelError, type ModelReply, type TokenUsage } from "../model.ts";
import type { Draft, DraftPart } from "../reply.ts";

export type Result = Pick<LanguageModelV3GenerateResult, "content" | "finishReason"> & { usage?: LanguageModelV3Usage };

export function draftOf({ content, finishReason, usage }: Result): Draft {
  return { parts: content.flatMap(partOf), finish: finishOf(finishReason), usage: usage && usageOf(usage) };
}

/** The SDK makes up a finish of "other" for a reply that just stops. */
export const isUnfinished = ({ finishReason }: Pick<Result, "finishReason">): boolean =>
  finishReason.unified === "other" && !finishReason.raw;

export const endedEarly = (): ModelError =>
  new ModelError("transient", "The stream ended before the reply did.", { billable: true });

function partOf(part: LanguageModelV3Content): DraftPart | [] {
  const providerOptions = part.providerMetadata;
  if (part.type === "text" || part.type === "reasoning") return { type: part.type, text: part.text, providerOptions };
  // A gateway may run tools of its own, and those calls are not ours to run.
  if (part.type !== "tool-call" || part.providerExecuted) return [];
  return { type: "tool-call", id: part.toolCallId, name: part.toolName, input: part.input, providerOptions };
}

function finishOf({ unified, raw = "" }: LanguageModelV3FinishReason): ModelReply["finish"] {
  if (/^(MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL)$/.test(raw)) {
    throw new ModelError("bad_generation", `The provider refused the model's tool call (${raw}).`, { billable: true });
  }
  if (unified === "error" || /^(error|abort|insufficient_system_resource)$/.test(raw)) {
    throw new ModelError("transient", `The provider broke off the reply (${raw || "error"}).`, { billable: true });
  }
  if (unified === "length" || /^(model_length|max_tokens)$/.test(raw)) return "length";
  return unified === "content-filter" ? "refused" : "stop";
}

/** No prompt is free, so a count of none means that the server does not count. */
function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): TokenUsage | undefined {
  const count = (tokens: number | undefined): number => Math.max(0, Math.ceil(tokens ?? 0));
  const input = count(inputTokens.total);
  if (input === 0) return undefined;
  const cacheRead = Math.min(input, count(inputTokens.cacheRead));
  const cacheWrite = Math.min(input - cacheRead, count(inputTokens.cacheWrite));
  return { input, output: count(outputTokens.total), cacheRead, cacheWrite };
}
