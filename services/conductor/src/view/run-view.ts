import type { Run, RunStatus } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import { seatsTaken } from "../run/limits/seats.ts";
import type { RunState } from "../run/state.ts";
import { hiddenError, hiddenWaiting, hidesRouting } from "./hidden/events.ts";
import { hasResult, shownResultOf } from "./shown-result.ts";
import { metadataOf } from "./stored.ts";

export const statusOf = ({ end, waiting }: RunState, hasStarted: boolean): RunStatus =>
  end?.status ?? (waiting ? "waiting" : hasStarted ? "running" : "queued");

/** The run as callers see it. One whose policy hides its routing shows that only in the `full` view. */
export async function viewOf(state: RunState, runs: RunStore, view?: "full"): Promise<Run> {
  const { id, end, waiting, caps, policy } = state;
  const hidden = hidesRouting(policy, view);
  const [ledger, metadata, shown] = await Promise.all([
    runs.ledger(id),
    metadataOf(state, runs),
    hasResult(state) ? shownResultOf(state, runs, hidden) : undefined,
  ]);
  const outline = {
    id,
    status: statusOf(state, ledger.started),
    title: state.title,
    createdAt: new Date(state.createdAt).toISOString(),
    finishedAt: end && new Date(end.at).toISOString(),
    shows: policy.shows,
    from: state.from,
    metadata,
    caps: state.priced ? caps : { ...caps, usd: undefined },
  } as const;
  if (hidden) {
    return {
      ...outline,
      packages: [],
      usage: { ...ledger.total, byAgent: [] },
      waiting: waiting && hiddenWaiting(waiting),
      result: shown?.result,
      error: end?.error && hiddenError(end.error),
    };
  }
  return {
    ...outline,
    stack: state.stack,
    packages: state.packages.map(({ id, role, status, dependsOn, agent, byLead, byPeer, parent, problem }) => ({
      id,
      role,
      status,
      dependsOn: [...dependsOn],
      agent: agent?.id,
      byLead: byLead || undefined,
      byPeer,
      parent: parent || undefined,
      ...problem,
    })),
    usage: { ...ledger.total, agents: seatsTaken(state), byAgent: ledger.byAgent },
    waiting: waiting && {
      reason: waiting.reason,
      approval: waiting.approval,
      calls: waiting.calls,
      until: waiting.until,
      stuck: waiting.stuck,
      message: waiting.message,
    },
    result: shown?.result,
    error: end?.error,
  };
}
