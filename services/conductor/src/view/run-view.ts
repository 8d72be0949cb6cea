import type { Entry } from "@tutti/agent";
import type { Run } from "@tutti/contract";
import { type Recording, toRecording } from "@tutti/models";
import type { RunStore } from "@tutti/shared";
import { seatsTaken } from "../run/seats.ts";
import { METADATA } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { resultOf } from "./result.ts";

/** The run as callers see it. */
export async function viewOf(state: RunState, runs: RunStore): Promise<Run> {
  const { id, end, waiting, caps } = state;
  const [ledger, [metadata], result] = await Promise.all([
    runs.ledger(id),
    runs.documents<Run["metadata"]>(id, state.hasMetadata ? [METADATA] : []),
    resultOf(state, runs),
  ]);
  return {
    id,
    status: end?.status ?? (waiting ? "waiting" : ledger.started ? "running" : "queued"),
    title: state.title,
    createdAt: new Date(state.createdAt).toISOString(),
    finishedAt: end && new Date(end.at).toISOString(),
    stack: state.stack,
    shows: state.policy.shows,
    metadata,
    caps: state.priced ? caps : { ...caps, usd: undefined },
    packages: state.packages.map(({ id, role, status, dependsOn, agent, byLead, problem }) => ({
      id,
      role,
      status,
      dependsOn: [...dependsOn],
      agent: agent?.id,
      byLead: byLead || undefined,
      ...problem,
    })),
    usage: { ...ledger.total, agents: seatsTaken(state), byAgent: ledger.byAgent },
    waiting: waiting && { reason: waiting.reason, message: waiting.message, approval: waiting.approval },
    result,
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
