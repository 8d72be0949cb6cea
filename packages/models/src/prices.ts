import type { ConditionalPrice, ModelPrice } from "@pydantic/genai-prices";
import type { ModelOptions, Price, TokenUsage } from "./model.ts";

/** Dollars for a million tokens of each kind. */
type Rates = TokenUsage;

const MILLION = 1_000_000;
const MINUTE_MS = 60_000;

export function givenPrice(given: ModelOptions["prices"][string]): Price {
  const rates = { ...given, cacheRead: given.cacheRead ?? given.input, cacheWrite: given.cacheWrite ?? given.input };
  return { usd: (usage) => costOf(usage, rates), ceiling: () => highestOf([rates]) };
}

export async function bundledPrice(providerId: string, modelId: string): Promise<Price | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const lookUp = (): ReturnType<typeof calcPrice> => calcPrice({}, modelId, { providerId });
  const found = lookUp();
  if (!found) return undefined;
  const isFree = Object.keys(found.model_price).length === 0;
  if (!isFree && found.model_price.input_mtok === undefined) return undefined;

  const { prices } = found.model;
  const tables = Array.isArray(prices) ? stillPossible(prices) : [prices];
  // `calcPrice` costs as much CPU as a whole model call, so it only picks the table in force, once a minute.
  let inForce = { minute: -1, table: found.model_price };
  return {
    usd(usage) {
      const minute = Math.floor(Date.now() / MINUTE_MS);
      if (minute !== inForce.minute) inForce = { minute, table: lookUp()?.model_price ?? inForce.table };
      return costOf(usage, ratesAt(inForce.table, usage.input));
    },
    // The call may turn out shorter than its bound, so the base rates count too.
    ceiling: (inputTokens) => highestOf(tables.flatMap((table) => [ratesAt(table, 0), ratesAt(table, inputTokens)])),
  };
}

export async function bundledWindow(providerId: string, modelId: string): Promise<number | undefined> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  return calcPrice({}, modelId, { providerId })?.model.context_window;
}

/** The last table whose condition holds is in force, so one whose date has come retires all before it. */
function stillPossible(prices: ConditionalPrice[]): ModelPrice[] {
  const current = prices.findLastIndex(
    ({ constraint }) => constraint?.type === "start_date" && Date.parse(constraint.start_date) <= Date.now(),
  );
  return prices.slice(Math.max(current, 0)).map((entry) => entry.prices);
}

function ratesAt(table: ModelPrice, inputTokens: number): Rates {
  const rate = (key: string): number | undefined => {
    const price = table[key];
    if (typeof price !== "object") return price;
    return price.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? price.base;
  };
  const input = rate("input_mtok") ?? 0;
  return {
    input,
    output: Math.max(rate("output_mtok") ?? 0, rate("output_reasoning_mtok") ?? 0),
    cacheRead: rate("cache_read_mtok") ?? input,
    cacheWrite: rate("cache_write_mtok") ?? input,
  };
}

function costOf({ input, output, cacheRead, cacheWrite }: TokenUsage, rates: Rates): number {
  const uncached = Math.max(0, input - cacheRead - cacheWrite);
  const forInput = uncached * rates.input + cacheRead * rates.cacheRead + cacheWrite * rates.cacheWrite;
  return (forInput + output * rates.output) / MILLION;
}

const highestOf = (all: Rates[]): ReturnType<Price["ceiling"]> => ({
  input: Math.max(...all.flatMap((rates) => [rates.input, rates.cacheRead, rates.cacheWrite])) / MILLION,
  output: Math.max(...all.map((rates) => rates.output)) / MILLION,
});
