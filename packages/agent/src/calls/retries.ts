import { setTimeout as sleep } from "node:timers/promises";
import type { Model } from "@tutti/models";
import { HandBack, type Workbench } from "../host/workbench.ts";
import { attempt } from "./attempt.ts";
import type { DayIsSpent } from "./budget.ts";
import { type CallResult, jittered, LONGEST_WAIT_IN_PLACE_MS, type Request } from "./call.ts";
import { type Cooling, obtainPermit } from "./permit.ts";

/** However long a provider asks for, it is asked again after this: its limit may have been raised meanwhile. */
const LONGEST_PAUSE_MS = 120_000;
/** Short cool-downs that add up to this are a long one. */
const LONGEST_THROTTLED_MS = 3 * LONGEST_WAIT_IN_PLACE_MS;

/** Calls one model, through its rate limits and passing failures. `onCall` is told before each attempt. */
export async function callWithRetries(
  bench: Workbench,
  model: Model,
  request: Request,
  { hasFallback, onCall }: { hasFallback: boolean; onCall(): void },
): Promise<CallResult | DayIsSpent | Cooling> {
  const { session, fleet, assignment } = bench;
  const call = [assignment.runId, assignment.agent, assignment.number, request.caller.turn, model.name].join(":");
  for (let throttles = 0, throttledMs = 0; ; ) {
    const permit = await obtainPermit(bench, model, request);
    if (permit.kind !== "granted") return permit;
    onCall();
    const result = await attempt(bench, model, request, permit);
    if (result.kind !== "failed") return result;
    const { kind, message, retryAfterMs } = result.error;
    const throttled = kind === "rate_limit";
    if (!throttled && kind !== "transient" && kind !== "timeout") return result;

    // A rate limit uses no attempt: the run's deadline bounds it.
    const failures = throttled ? 0 : await fleet.failedAttempts.add(call);
    const backOff = jittered(throttled ? 1000 * 2 ** throttles++ : 125 * 2 ** failures);
    const waitMs = Math.min(Math.max(retryAfterMs ?? backOff, 100), LONGEST_PAUSE_MS);
    const isLong = !throttled && waitMs > LONGEST_WAIT_IN_PLACE_MS;
    if (failures > fleet.retries || (isLong && hasFallback)) {
      await fleet.failedAttempts.forget(call);
      return result;
    }
    session.emit({
      type: "model.retrying",
      data: { ...session.identity, model: model.name, reason: kind, message, waitMs },
    });
    bench.log.warn({ model: model.name, reason: kind, waitMs }, message);
    if (isLong) throw new HandBack(waitMs);
    if (throttled) {
      await fleet.coolDowns.start(model.name, waitMs);
      throttledMs += waitMs;
      if (throttledMs > LONGEST_THROTTLED_MS) return { kind: "cooling", model: model.name, waitMs };
    } else await sleep(waitMs, undefined, { signal: bench.waiting });
  }
}
