import { setTimeout as sleep } from "node:timers/promises";

/** Undefined if the work fails or takes longer. Commands to Redis wait out an outage, which a probe or a stop must not. */
export function within<Result>(ms: number, work: Promise<Result>): Promise<Result | undefined> {
  const timer = new AbortController();
  return Promise.race([work, sleep(ms, undefined, { signal: timer.signal })])
    .catch(() => undefined)
    .finally(() => timer.abort());
}
