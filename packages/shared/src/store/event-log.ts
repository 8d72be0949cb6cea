import type { EventType, NewEvent } from "@tutti/contract";
import { redact } from "../access/secrets.ts";

/** An event as it is sent. It is never parsed on its way from the store to a reader. */
export type WireEvent = { runId: string; seq: number; type: EventType; json: string };

const TYPE_STARTS_AT = '{"type":"'.length;

export const encodeEvent = ({ type, data }: NewEvent, at: number): string =>
  JSON.stringify({ type, at: new Date(at).toISOString(), data: redact(data) });

export const wireEvents = (runId: string, firstSeq: number, stored: string[]): WireEvent[] =>
  stored.map((line, index) => ({
    runId,
    seq: firstSeq + index,
    type: line.slice(TYPE_STARTS_AT, line.indexOf('"', TYPE_STARTS_AT)) as EventType,
    json: `{"runId":"${runId}","seq":${firstSeq + index},${line.slice(1)}`,
  }));

/** A published batch is its first seq, then one event on each line. */
export function readBatch(runId: string, payload: string): WireEvent[] {
  const [firstSeq, ...lines] = payload.split("\n");
  return wireEvents(runId, Number(firstSeq), lines);
}

/** On the lifecycle channel, the run's id and its tenant come first. */
export function readLifecycleBatch(payload: string): { tenant: string; events: WireEvent[] } {
  const [runId = "", tenant = ""] = payload.split("\n", 2);
  return { tenant, events: readBatch(runId, payload.slice(runId.length + tenant.length + 2)) };
}
