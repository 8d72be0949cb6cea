import { GIT_FETCH_SECONDS } from "@tutti/contract";
import type { AccessCounters } from "@tutti/shared";
import type { RunState } from "../../run/state.ts";
import type { Api } from "../api.ts";
import { HttpError } from "../problems.ts";

const SAMPLE = 20;
/** A place that no run has filled after this long belongs to a conductor that died first. */
const LONGEST_INTAKE_MS = 2 * GIT_FETCH_SECONDS * 1000;
const RETRY_SECONDS = 5;

/** Starts a run in one of the tenant's `most` places, and frees the place when the run ends. */
export async function startInPlace(
  api: Api,
  counters: AccessCounters,
  { tenant, id, most }: { tenant: string; id: string; most: number },
  start: () => Promise<RunState>,
): Promise<RunState> {
  const { actor, lifecycle, stopping } = api;
  if (!(await counters.enterRun(tenant, id, most))) {
    // A repeated request starts nothing.
    if (await actor.read(id)) return start();
    await freeLeftovers(api, counters, tenant);
    if (!(await counters.enterRun(tenant, id, most))) {
      const message = `The tenant has ${most} live runs, which is its limit. Wait for one to end, or cancel one.`;
      throw new HttpError(429, "too_many_runs", message, RETRY_SECONDS);
    }
  }

  let isStored = false;
  const leave = (): Promise<void> => {
    unwatch();
    return counters.leaveRun(tenant, id);
  };
  const leaveIfOver = async (): Promise<void> => {
    const state = await actor.read(id);
    if (state ? state.end : isStored) await leave();
  };
  // A place that is missed here is a leftover.
  const unwatch = lifecycle.watch(id, () => void (stopping.aborted || leaveIfOver().catch(() => {})));
  try {
    const state = await start();
    isStored = true;
    if (state.end) await leave();
    return state;
  } catch (error) {
    // A request that misuses an idempotency key must not free the place of the run that has it.
    isStored = true;
    await leaveIfOver();
    throw error;
  }
}

/** A conductor that stops leaves its runs' places taken. Each refusal looks at a few. */
async function freeLeftovers({ actor }: Api, counters: AccessCounters, tenant: string): Promise<void> {
  const sample = await counters.sampleRuns(tenant, SAMPLE);
  await Promise.all(
    sample.map(async ({ runId, enteredAt }) => {
      const state = await actor.read(runId);
      if (state ? state.end : Date.now() - enteredAt > LONGEST_INTAKE_MS) await counters.leaveRun(tenant, runId);
    }),
  );
}
