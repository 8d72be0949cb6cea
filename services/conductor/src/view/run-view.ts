import type { Entry } from "@tutti/agent";
import type { Run, RunStatus } from "@tutti/contract";
import { type Recording, toRecording } from "@tutti/models";
import type { RunStore } from "@tutti/shared";
import { seatsTaken } from "../run/limits/seats.ts";
import { METADATA } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { hiddenError, hiddenWaiting, hidesRouting } from "./hidden/events.ts";
import { hiddenResultOf } from "./hidden/result.ts";
import { materialOf } from "./material.ts";
import { withResearch } from "./research.ts";
import { resultOf } from "./result.ts";

export const statusOf = ({ end, waiting }: RunState, hasStarted: boolean): RunStatus =>
  end?.status ?? (waiting ? "waiting" : hasStarted ? "running" : "queued");

/** The run as callers see it. One whose policy hides its routing shows that only in the `full` view. */
export async function viewOf(state: RunState, runs: RunStore, view?: "full"): Promise<Run> {
  const { id, end, waiting, caps, policy } = state;
  const hasResult = end?.status === "completed" || end?.status === "partial";
  const [ledger, [metadata], material] = await Promise.all([
    runs.ledger(id),
    runs.documents<Run["metadata"]>(id, state.hasMetadata ? [METADATA] : []),
    hasResult ? materialOf(state, runs) : undefined,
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
  if (hidesRouting(policy, view)) {
    return {
      ...outline,
      packages: [],
      usage: { ...ledger.total, byAgent: [] },
      waiting: waiting && hiddenWaiting(waiting),
      result:
        material && (await withResearch(hiddenResultOf(state, material), { state, material, runs, hidden: true })),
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
    result: material && (await withResearch(resultOf(state, material), { state, material, runs, hidden: false })),
    error: end?.error,
  };
}

/** Every model reply of the run, for the `replay` provider. */
export async function recordingOf({ id, models }: RunState, runs: RunStore): Promise<Recording> {
  const { byAgent } = await runs.ledger(id);
  const journals = await Promise.all(byAgent.map(({ agent }) => runs.journal<Entry>(id, agent)));
  const replies = byAgent.flatMap(({ agent }, place) =>
    (journals[place] ?? [])
      .filter((entry) => entry.kind === "reply")
      .map(({ reply }, earlier) => ({ agent, turn: earlier + 1, reply })),
  );
  return toRecording(`Replies recorded from ${[...new Set(Object.values(models))].join(" and ")}.`, replies);
}
