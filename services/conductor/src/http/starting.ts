import { may, type RunRequest } from "@tutti/contract";
import type { FastifyReply } from "fastify";
import { z } from "zod";
import { dailyCapGate } from "../intake/daily-cap.ts";
import type { RunState } from "../run/state.ts";
import type { Webhooks } from "../webhooks/webhooks.ts";
import type { GatedApi } from "./access/gate.ts";
import { onceOver } from "./access/quotas.ts";
import { findRun, type RunRequested } from "./api.ts";
import type { Caller } from "./caller.ts";
import { HttpError } from "./problems.ts";

export const IdempotencyHeader = z.object({ "idempotency-key": z.string().min(1).max(255).optional() });

/** `mayRepeat`: an idempotency key gave the id. */
type StartRun = (caller: Caller, run: { id: string; request: RunRequest; mayRepeat: boolean }) => Promise<RunState>;
export type RunsApi = GatedApi & { startRun: StartRun };

/** The one way to start a run, for every route that does. */
export function runStarter(api: GatedApi, webhooks: Webhooks): StartRun {
  const whyNotToday = dailyCapGate(api.backbone);
  const requireWelcome = async (caller: Caller): Promise<void> => {
    await api.gate.quotas.requireRoom(caller);
    const spent = await whyNotToday(caller.tenant);
    if (spent) throw new HttpError(429, "daily_cap", spent.message, spent.retryAfterSeconds);
  };
  return async (caller, { id, request, mayRepeat }) => {
    await requireWelcome(caller).catch(async (refusal: unknown) => {
      // A repeated request stores nothing.
      if (!(await api.actor.read(id))) throw refusal;
    });
    const { tenant } = caller;
    const submit = (): Promise<RunState> => api.intake.submit(id, tenant, request, mayRepeat, may(caller, "setup"));
    const { quotas } = api.gate;
    const start = (): Promise<RunState> =>
      quotas.startRun(caller, id, () => webhooks.watching({ id, tenant, request, mayRepeat }, submit));
    return request.workspace && "git" in request.workspace ? quotas.fetchingGit(caller, start) : start();
  };
}

/** The run that `obtain` gives, once it has ended or waits for a person, or `seconds` have passed. */
export async function settled(
  api: GatedApi,
  request: RunRequested,
  seconds: number | undefined,
  reply: FastifyReply,
  obtain: () => Promise<RunState>,
): Promise<RunState> {
  if (!seconds) return obtain();
  const revoked = api.gate.hold(reply.request, reply);
  let isOver = false;
  let wake = (): void => {};
  const nextWake = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
    });
  const giveUp = (): void => {
    isOver = true;
    wake();
  };
  // Watching begins before each read, so that no change falls between the two.
  let woken = nextWake();
  const unwatch = api.lifecycle.watch(request.params.id, () => wake());
  const timer = setTimeout(giveUp, seconds * 1000);
  onceOver(reply, giveUp);
  revoked.addEventListener("abort", giveUp);
  try {
    let state = await obtain();
    while (!state.end && !state.waiting && !isOver && !api.stopping.aborted) {
      await woken;
      woken = nextWake();
      state = await findRun(api, request);
    }
    revoked.throwIfAborted();
    return state;
  } finally {
    clearTimeout(timer);
    unwatch();
  }
}
