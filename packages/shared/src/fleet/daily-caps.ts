import type { Settings } from "../settings/index.ts";

export type DailyCap = { usd?: number; tokens?: number };
export type CapSettings = Pick<Settings, "dailyUsd" | "dailyTokens" | "dailyCaps">;

const DAY_MS = 86_400_000;

/** Days are those of UTC. */
export const dayOf = (at: number): string => new Date(at).toISOString().slice(0, 10);
export const endOfDay = (at: number): number => at - (at % DAY_MS) + DAY_MS;

/** Each of a named tenant's figures wins over the default for all. Undefined if the tenant has no cap. */
export function dailyCapOf({ dailyUsd, dailyTokens, dailyCaps }: CapSettings, tenant: string): DailyCap | undefined {
  const { usd = dailyUsd, tokens = dailyTokens } = (Object.hasOwn(dailyCaps, tenant) && dailyCaps[tenant]) || {};
  return usd === undefined && tokens === undefined ? undefined : { usd, tokens };
}

export const tooLittleLeft = (tenant: string, cap: DailyCap, bound: keyof DailyCap): string =>
  `Tenant "${tenant}" has too little left of its daily cap of ${bound === "usd" ? `$${cap.usd}` : `${cap.tokens} tokens`}`;

/** Why a model with no price may not be called under this cap, if it may not. */
export function whyUnenforceable(tenant: string, cap: DailyCap | undefined, unpriced: string): string | undefined {
  if (cap?.usd === undefined || cap.tokens !== undefined) return undefined;
  const advice = "Give its price in the `prices` setting, or set a daily cap in tokens too.";
  return `The daily cap of tenant "${tenant}" is in dollars, and the price of ${unpriced} is not known. ${advice}`;
}
