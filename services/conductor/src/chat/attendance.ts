import { randomInt, randomUUID } from "node:crypto";
import type { RunRequest } from "@tutti/contract";
import { script } from "@tutti/shared/script";
import type { Api } from "../http/api.ts";
import type { Caller } from "../http/caller.ts";
import { runIdFor } from "../intake/intake.ts";
import { fingerprint } from "../run/fingerprint.ts";
import letGoLua from "./let-go.lua";
import takeLua from "./take.lua";

/** How long a run goes on for a caller whose conductor has stopped or died. */
export const LEASE_SECONDS = 60;
const LEASE_MS = LEASE_SECONDS * 1000;
const SWEEP_MS = 1000;
const AT_ONCE = 200;

const takeScript = script<string>(takeLua);
const letGoScript = script<0 | 1>(letGoLua);

/** One call's hold on its run. `leave` keeps the run for `seconds`, for the same request to take over, and no longer. */
export type Hold = { idempotencyKey: string; isTakenOver: boolean; leave(seconds: number): Promise<void> };

/**
 * OpenAI's clients retry with no idempotency key, and know no run to cancel. So a retry is given the key of the call
 * that it replaces, and a run that nobody waits for any more is cancelled, by whichever conductor is alive.
 */
export class Attendance {
  private readonly api: Api;
  private readonly leasesKey: string;
  private readonly sweeper: NodeJS.Timeout;

  constructor(api: Api) {
    const { keys, settings, redis } = api.backbone;
    this.api = api;
    this.leasesKey = `${keys.prefix}:chats:${settings.stack}`;
    this.sweeper = setInterval(() => redis.status === "ready" && this.sweep().catch(this.warn), SWEEP_MS);
  }

  stop(): void {
    clearInterval(this.sweeper);
  }

  /** `isRetry`: the client says so, and so the call that seems to hold the run may be a dead conductor's. */
  async hold(caller: Caller, request: RunRequest, isRetry: boolean): Promise<Hold> {
    const { actor, backbone } = this.api;
    const { redis, keys } = backbone;
    const callsKey = `${keys.tenant(caller.tenant)}:chat:${fingerprint([caller.key, request])}`;
    const ticket = Date.now() * 1000 + randomInt(1000);
    const own = randomUUID();
    const key = await takeScript(redis, [callsKey], [own, ticket, isRetry ? "+inf" : 0, LEASE_MS]);
    const runId = runIdFor(caller.tenant, key);
    if (key !== own) {
      const earlier = await actor.read(runId);
      if (earlier ? earlier.end?.status === "cancelled" : await backbone.runs.tombstone(runId)) {
        await redis.zrem(callsKey, key);
        return this.hold(caller, request, isRetry);
      }
    }

    const keepFor = (ms: number): Promise<unknown> =>
      Promise.all([redis.zadd(this.leasesKey, Date.now() + ms, runId), redis.pexpire(callsKey, LEASE_MS)]);
    await keepFor(LEASE_MS);
    const renewal = setInterval(() => keepFor(LEASE_MS).catch(this.warn), LEASE_MS / 6);
    const leave = async (seconds: number): Promise<void> => {
      clearInterval(renewal);
      if (!(await letGoScript(redis, [callsKey], [key, ticket, seconds > 0 ? 1 : 0]))) return;
      await (seconds > 0 ? keepFor(seconds * 1000) : this.end(runId));
    };
    return { idempotencyKey: key, isTakenOver: key !== own, leave: (seconds) => leave(seconds).catch(this.warn) };
  }

  private async sweep(): Promise<void> {
    const lapsed = await this.api.backbone.redis.zrangebyscore(this.leasesKey, "-inf", Date.now(), "LIMIT", 0, AT_ONCE);
    await Promise.all(lapsed.map((runId) => this.end(runId)));
  }

  /** A run that has ended stays as it is. */
  private async end(runId: string): Promise<void> {
    await this.api.actor.deliver(runId, { type: "cancel" });
    await this.api.backbone.redis.zrem(this.leasesKey, runId);
  }

  private readonly warn = (err: unknown): void =>
    this.api.backbone.log.warn({ err }, "could not keep track of a chat completion");
}
