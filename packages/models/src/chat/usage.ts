import type { OpenAICompatibleProviderSettings } from "@ai-sdk/openai-compatible";

const firstCount = (...values: unknown[]): number => values.map(Number).find((value) => value > 0) ?? 0;

export const convertUsage: OpenAICompatibleProviderSettings["convertUsage"] = (usage) => {
  const details = usage?.prompt_tokens_details;
  // After OpenAI's own names come DeepSeek's, Moonshot's, and those of gateways to Claude.
  const cacheRead = firstCount(
    details?.cached_tokens,
    usage?.prompt_cache_hit_tokens,
    usage?.cached_tokens,
    usage?.cache_read_input_tokens,
  );
  const cacheWrite = firstCount(details?.cache_write_tokens, usage?.cache_creation_input_tokens);
  const counted = usage?.prompt_tokens ?? 0;
  // A count below the cached tokens has left them out.
  const input = counted < cacheRead + cacheWrite ? counted + cacheRead + cacheWrite : counted;
  // Gemini and xAI bill reasoning but count it only in the total.
  const output = Math.max(usage?.completion_tokens ?? 0, (usage?.total_tokens ?? 0) - input);
  return {
    inputTokens: { total: input, noCache: undefined, cacheRead, cacheWrite },
    outputTokens: { total: output, text: undefined, reasoning: undefined },
  };
};
