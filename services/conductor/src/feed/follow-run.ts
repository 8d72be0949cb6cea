import { once } from "node:events";
import { type Backbone, readBatch, type WireEvent } from "@tutti/shared";
import type { RunActor } from "../actor/run-actor.ts";
import { hiddenEvent } from "../view/hidden/events.ts";
import type { Reader } from "./reader.ts";

/** `hidden`: the reader is shown no routing, and so no live text either. */
export type Subscription = { runId: string; after: number; deltas: boolean; hidden: boolean };

const PAGE = 500;

let lastBatch = { runId: "", payload: "", events: [] as WireEvent[] };

/** A run's readers are given a batch one after another, and share one reading of it. */
function eventsIn(runId: string, payload: string): WireEvent[] {
  if (lastBatch.runId !== runId || lastBatch.payload !== payload)
    lastBatch = { runId, payload, events: readBatch(runId, payload) };
  return lastBatch.events;
}

/**
 * Replays a run's log to a reader, then follows it. The stored log is the truth and pub/sub only a short cut, taken
 * when it brings the very next event. So a slow reader costs no memory, and a lost message makes no hole.
 */
export async function followRun(
  backbone: Backbone,
  actor: RunActor,
  subscription: Subscription,
  reader: Reader,
): Promise<void> {
  const { channels, keys, runs, log } = backbone;
  const { runId, hidden } = subscription;
  let cursor = subscription.after;
  let mayBeAhead = cursor > 0;
  let reading = false;
  let readAgain = false;

  const forward = (events: WireEvent[]): void => {
    for (const event of hidden ? events.map(hiddenEvent) : events) {
      reader.send(event);
      cursor = event.seq;
      if (event.type === "run.finished") reader.end("done");
    }
  };

  const readLog = async (): Promise<void> => {
    do {
      readAgain = false;
      await reader.caughtUp();
      // Asked first: a run that had ended before the log was read has no event beyond it.
      const hadEnded = mayBeAhead && (await actor.read(runId))?.end;
      const events = await runs.events(runId, cursor, PAGE);
      forward(events);
      if (events.length > 0) mayBeAhead = false;
      if (hadEnded && events.length === 0) reader.end("done");
      // No last event will come. The reader's next try is told why.
      else if (events.length === 0 && (await runs.tombstone(runId))) reader.end("resume");
      readAgain ||= events.length === PAGE;
    } while (readAgain && !reader.gone.aborted);
    reading = false;
  };

  const catchUp = (): void => {
    readAgain = true;
    if (reading) return;
    reading = true;
    readLog().catch((err: unknown) => {
      log.error({ err, runId }, "could not read the run's events");
      reader.end("resume");
    });
  };

  const onBatch = (payload: string): void => {
    const events = eventsIn(runId, payload);
    const last = events.at(-1);
    // A failover can lose the log's tail, which leaves the reader ahead of the run's end.
    if (last?.type === "run.finished" && last.seq <= cursor) forward([last]);
    else if (!reading && !reader.isBehind && events[0]?.seq === cursor + 1) forward(events);
    else catchUp();
  };
  const onOutage = (): void => {
    mayBeAhead = true;
    catchUp();
  };
  const onDelta = (json: string): void => {
    if (!reader.isBehind) reader.send({ json });
  };

  const subscriptions = await Promise.all([
    channels.listen(keys.channel(`events:${runId}`), { message: onBatch, missed: onOutage }),
    subscription.deltas && !hidden
      ? channels.listen(keys.channel(`deltas:${runId}`), { message: onDelta, missed: () => {} })
      : undefined,
  ]);
  catchUp();
  if (!reader.gone.aborted) await once(reader.gone, "abort");
  for (const unsubscribe of subscriptions) unsubscribe?.();
}
