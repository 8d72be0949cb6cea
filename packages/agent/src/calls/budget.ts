import { type Amounts, type Bill, type CallRequest, keepBack } from "@tutti/shared";
import type { Workbench } from "../host/workbench.ts";
import type { Refused } from "./call.ts";

export type Budget = { kind: "granted"; output: number; spent: Amounts; settle(bill: Bill): void };
export type DayIsSpent = { kind: "day_is_spent"; message: string; until?: number };

/** Sets a call's cost aside from the tenant's day and from the run's caps: from both, or from neither. */
export async function reserveBudget(
  bench: Workbench,
  want: Omit<CallRequest, "limit">,
): Promise<Budget | Refused | DayIsSpent | { kind: "wait" }> {
  const { session, assignment, fleet } = bench;
  const day = await fleet.dailySpend.reserve(assignment.tenant, want);
  if (day.status === "wait") return { kind: "wait" };
  if (day.status === "refused") return { kind: "day_is_spent", message: day.message, until: day.until };

  // The run's comes last, because it checks the fence.
  const limit = assignment.package ? workingLimit(bench) : fullLimit(bench);
  const run = await session.reserve({ ...want, output: day.output, limit }).catch((error: unknown) => {
    day.settle({ free: true });
    throw error;
  });
  if (run.status !== "granted") {
    day.settle({ free: true });
    return run.status === "wait" ? { kind: "wait" } : { kind: "refused", cap: run.cap };
  }
  const settle = (bill: Bill): void => {
    day.settle(bill);
    session.settle(bill);
  };
  return { kind: "granted", output: run.output, spent: run.spent, settle };
}

const fullLimit = ({ charter: { caps } }: Workbench): Amounts => ({
  calls: caps.modelCalls,
  tokens: caps.tokens,
  usd: caps.usd,
});

export function workingLimit({ charter: { caps } }: Workbench): Amounts {
  const kept = keepBack(caps);
  return { calls: caps.modelCalls - kept.modelCalls, tokens: caps.tokens - kept.tokens, usd: caps.usd - kept.usd };
}
