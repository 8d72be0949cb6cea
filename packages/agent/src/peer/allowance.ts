import type { Bill, Outcome, Settings } from "@tutti/shared";
import { type Budget, reserveBudget } from "../calls/budget.ts";
import { HandBack, type Workbench } from "../host/workbench.ts";
import { PEER } from "./brief.ts";
import type { PeerUsage } from "./output.ts";

const ASK_AGAIN_MS = 500;

/** Sets the peer's allowance aside from the run's caps and the tenant's day. Gives the outcome if it does not fit. */
export async function reserveAllowance(
  bench: Workbench,
  { tokens, usd }: Settings["peerReserve"],
): Promise<Budget | Outcome> {
  const price = { input: usd / tokens, output: 0 };
  const budget = await reserveBudget(bench, { model: PEER, input: tokens, output: 0, floor: 0, price });
  if (budget.kind === "granted") return budget;
  if (budget.kind === "wait") throw new HandBack(ASK_AGAIN_MS);
  if (budget.kind === "day_is_spent") return { ...budget, kind: "paused" };
  const { cap } = budget;
  const detail = `caps.${cap} is ${bench.charter.caps[cap]}, and TUTTI_PEER_RESERVE (${tokens} tokens, $${usd}) does not fit in what is left`;
  return { kind: "stopped", reason: "cap", detail };
}

/** What the peer did not say that it spent is forfeited. One that was cut off may have spent more than it said. */
export const billOf = (usage: PeerUsage | undefined, wasCutOff: boolean): Bill => ({
  ...usage,
  uncertain: !usage || wasCutOff,
  unpriced: usage?.usd === undefined,
});
