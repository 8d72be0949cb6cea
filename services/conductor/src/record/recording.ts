import type { Entry } from "@tutti/agent";
import { type Recording, toRecording } from "@tutti/models";
import type { RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";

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
