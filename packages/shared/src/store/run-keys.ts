import type { Keys } from "../redis/keys.ts";

export type RunKeys = Record<"state" | "events" | "documents" | "ledger" | "jobs" | "blobs" | "archive", string> & {
  /** What every script on a run takes first, in the order of `prelude.lua`. */
  forScript: string[];
  journal(agent: string): string;
};

/** A run's keys share a hash tag, so that one script can change them together. */
export function runKeys({ prefix }: Keys, runId: string): RunKeys {
  const run = `${prefix}:run:{${runId}}`;
  const [state, events, documents, ledger] = [`${run}:state`, `${run}:events`, `${run}:documents`, `${run}:ledger`];
  return {
    state,
    events,
    documents,
    ledger,
    jobs: `${run}:jobs`,
    blobs: `${run}:blobs`,
    archive: `${run}:archive`,
    forScript: [state, events, documents, ledger],
    journal: (agent) => `${run}:journal:${agent}`,
  };
}
