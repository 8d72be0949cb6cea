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

/** All that have had an assignment or a journal, from the names of the ledger's fields. */
export const agentsIn = (fields: string[]): string[] =>
  fields.flatMap((field) => (field.startsWith("agent:") ? field.slice("agent:".length) : []));

export function readLedger(fields: Record<string, string>): Ledger {
  const accounts = agentsIn(Object.keys(fields))
    .map((agent) => ({ agent, ...(JSON.parse(fields[`agent:${agent}`] ?? "") as Account) }))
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
