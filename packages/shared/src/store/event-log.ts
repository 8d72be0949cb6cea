import type { Event, NewEvent } from "@tutti/contract";

export const encodeEvent = ({ type, data }: NewEvent, at: number): string =>
  JSON.stringify({ type, at: new Date(at).toISOString(), data });

export const decodeEvents = (runId: string, firstSeq: number, stored: string[]): Event[] =>
  stored.map((line, index) => ({ runId, seq: firstSeq + index, ...JSON.parse(line) }));

/** A published batch is its first seq, then one event on each line. */
export function decodeBatch(runId: string, payload: string): Event[] {
  const [firstSeq, ...lines] = payload.split("\n");
  return decodeEvents(runId, Number(firstSeq), lines);
}

/** On the lifecycle channel, the run's id comes first. */
export function decodeLifecycleBatch(payload: string): Event[] {
  const endOfId = payload.indexOf("\n");
  return decodeBatch(payload.slice(0, endOfId), payload.slice(endOfId + 1));
}
