import type { Event, Run } from "@tutti/contract";
import { RunDeleted, type RunStore, type WireEvent } from "@tutti/shared";
import { METADATA } from "../run/start.ts";
import type { RunState } from "../run/state.ts";

const PAGE = 2000;

export async function metadataOf({ id, hasMetadata }: RunState, runs: RunStore): Promise<Run["metadata"]> {
  const [metadata] = await runs.documents<Run["metadata"]>(id, hasMetadata ? [METADATA] : []);
  return metadata;
}

/** Those of a run's events that are wanted, and the last `seq` that was read. A long log is never held whole. */
export async function pickEvents(
  runs: RunStore,
  runId: string,
  isWanted: (event: WireEvent) => boolean,
  after = 0,
): Promise<{ events: Event[]; last: number }> {
  const events: Event[] = [];
  for (let last = after; ; ) {
    const page = await runs.events(runId, last, PAGE);
    events.push(...page.filter(isWanted).map(({ json }) => JSON.parse(json)));
    last += page.length;
    if (page.length < PAGE) return { events, last };
  }
}

/** For `catch`, where a run that is deleted while it is read is simply left out. */
export function skipDeleted(error: unknown): undefined {
  if (!(error instanceof RunDeleted)) throw error;
}
