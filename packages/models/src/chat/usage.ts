import type { LanguageModelV3Usage } from "@ai-sdk/provider";

type Counts = Record<string, unknown>;

const firstCount = (...values: unknown[]): number =>
  values.map(Number).find((value) => value > 0 && Number.isFinite(value)) ?? 0;

export function convertUsage(usage: Counts): LanguageModelV3Usage {
  const details = usage.prompt_tokens_details as Counts | null | undefined;
  // After OpenAI's own names come DeepSeek's, Moonshot's, and those of gateways to Claude.
  const cacheRead = firstCount(
    details?.cached_tokens,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.cache_read_input_tokens,
  );
  const cacheWrite = firstCount(details?.cache_write_tokens, usage.cache_creation_input_tokens);
  const counted = firstCount(usage.prompt_tokens);
  // A count below the cached tokens has left them out.
  const input = counted < cacheRead + cacheWrite ? counted + cacheRead + cacheWrite : counted;
  // Gemini and xAI bill reasoning but count it only in the total.
  const output = Math.max(firstCount(usage.completion_tokens), firstCount(usage.total_tokens) - input);
  return {
    inputTokens: { total: input, noCache: undefined, cacheRead, cacheWrite },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
  };
}
