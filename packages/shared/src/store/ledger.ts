import type { AgentUsage, Spend } from "@tutti/contract";

/** The ledger counts money in billionths of a dollar. */
export const NANO = 1e9;

type Account = {
  calls: number;
  input: number;
  output: number;
  cached: number;
  usd?: number;
  lostTokens: number;
  lostUsd: number;
  model?: string;
};

export type Ledger = { started: boolean; total: Spend; byAgent: AgentUsage[] };

export function readLedger(fields: Record<string, string>): Ledger {
  const accounts = Object.entries(fields)
    .filter(([field]) => field.startsWith("agent:"))
    .map(([field, json]) => ({ agent: field.slice("agent:".length), ...(JSON.parse(json) as Account) }))
    // Errands have a fence, and so an account, but never call a model.
    .filter(({ model }) => model !== undefined)
    .sort((a, b) => (a.agent < b.agent ? -1 : 1));
  return {
    started: JSON.parse(fields.totals ?? "{}").started === true,
    total: spendOf(accounts),
    byAgent: accounts.map((account) => ({ agent: account.agent, model: account.model, ...spendOf([account]) })),
  };
}

function spendOf(accounts: Account[]): Spend {
  const sum = (field: Exclude<keyof Account, "model">): number =>
    accounts.reduce((total, account) => total + (account[field] ?? 0), 0);
  return {
    modelCalls: sum("calls"),
    inputTokens: sum("input"),
    outputTokens: sum("output"),
    cachedTokens: sum("cached"),
    usd: accounts.some(({ usd }) => usd !== undefined) ? sum("usd") / NANO : undefined,
    forfeitedTokens: sum("lostTokens") || undefined,
    forfeitedUsd: sum("lostUsd") / NANO || undefined,
  };
}
