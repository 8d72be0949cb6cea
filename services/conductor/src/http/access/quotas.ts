import { type Readable, Transform } from "node:stream";
import { AccessCounters, type TenantLimits, tenantLimitsOf } from "@tutti/shared";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { RunState } from "../../run/state.ts";
import type { Api } from "../api.ts";
import type { Caller } from "../caller.ts";
import { HttpError } from "../problems.ts";
import { Footprints } from "./footprints.ts";
import { startInPlace } from "./live-runs.ts";
import { Rates } from "./rates.ts";

/** Each stays in Redis for days, and a key that only reads can make them. */
const SIGN_INS_PER_MINUTE = 30;
const MB_FOR_EACH_FETCH = 32;

/** Runs when the reply is sent, or its connection or websocket has closed. */
export function onceOver({ raw }: FastifyReply, listener: () => void): void {
  if (raw.destroyed || raw.socket?.destroyed) listener();
  else raw.once("close", listener);
}

/** How much of something each tenant holds on this conductor. */
class Holdings {
  private readonly held = new Map<string, number>();

  /** Gives the function that adds to what this request holds until it is over. That is false past `most`. */
  account(tenant: string, most: number, reply: FastifyReply): (amount: number) => boolean {
    let own = 0;
    let isOver = false;
    onceOver(reply, () => {
      isOver = true;
      this.held.set(tenant, (this.held.get(tenant) ?? 0) - own);
    });
    return (amount) => {
      const total = (this.held.get(tenant) ?? 0) + amount;
      if (total > most) return false;
      if (!isOver) this.held.set(tenant, total);
      own += amount;
      return true;
    };
  }
}

/** Holds API keys to their tenant's limits. The admin token has none, so a flood cannot lock the operator out. */
export class Quotas {
  readonly counters: AccessCounters;
  private readonly api: Api;
  private readonly requests: Rates;
  private readonly signIns: Rates;
  private readonly footprints: Footprints;
  private readonly streams = new Holdings();
  private readonly uploads = new Holdings();
  private readonly fetches = new Map<string, number>();

  constructor(api: Api) {
    this.api = api;
    this.counters = new AccessCounters(api.backbone.redis, api.backbone.keys);
    this.requests = new Rates(this.counters, "requests");
    this.signIns = new Rates(this.counters, "sign-ins");
    this.footprints = new Footprints(this.counters, api.backbone.memory);
  }

  async countRequest(caller: Caller): Promise<void> {
    const most = this.limitsOf(caller)?.requestsPerMinute;
    const seconds = most && (await this.requests.take(caller.tenant, most));
    if (seconds) throw new HttpError(429, "rate_limited", `The tenant may send ${most} requests a minute.`, seconds);
  }

  async countSignIn({ key }: Caller): Promise<void> {
    const seconds = key && (await this.signIns.take(key, SIGN_INS_PER_MINUTE));
    const message = `A key may make ${SIGN_INS_PER_MINUTE} sessions and sign-in codes a minute.`;
    if (seconds) throw new HttpError(429, "rate_limited", message, seconds);
  }

  async countBody({ caller, bodyBytes }: FastifyRequest): Promise<void> {
    if (caller.key) await this.footprints.add(caller.tenant, bodyBytes);
  }

  /** For what stores something new. Whatever lets live runs end, or frees room, stays open. */
  async requireRoom({ key, tenant }: Caller): Promise<void> {
    if (await this.api.backbone.memory.isNearlyFull()) {
      const advice = "Live runs go on. Delete old runs, or raise its maxmemory.";
      throw new HttpError(503, "storage_full", `Redis is nearly out of memory, so nothing new is taken. ${advice}`, 30);
    }
    if (key) await this.footprints.requireRoom(tenant);
  }

  countStream({ caller }: FastifyRequest, reply: FastifyReply): void {
    const most = this.limitsOf(caller)?.streams;
    if (!most || this.streams.account(caller.tenant, most, reply)(1)) return;
    const message = `The tenant has ${most} open streams and waits, which is its limit.`;
    throw new HttpError(429, "too_many_streams", message, 5);
  }

  /** The body to read. One of unknown length is counted as it comes. */
  countUpload({ caller, headers, routeOptions }: FastifyRequest, reply: FastifyReply, body: Readable): Readable {
    const most = this.limitsOf(caller)?.uploadMb;
    const declared = Number(headers["content-length"] ?? 0);
    if (!most || declared > routeOptions.bodyLimit || (!declared && !headers["transfer-encoding"])) return body;
    const add = this.uploads.account(caller.tenant, most * 2 ** 20, reply);
    const refusal = (): HttpError =>
      new HttpError(429, "too_many_uploads", `The tenant may have ${most} MB of requests under way at once.`, 1);
    if (!add(declared)) throw refusal();
    if (declared) return body;
    const counted = new Transform({
      transform: (chunk: Buffer, _, done) => (add(chunk.length) ? done(null, chunk) : done(refusal())),
    });
    // Fastify stops listening once it has refused a body.
    return body.pipe(counted.on("error", () => {}));
  }

  /** For work that fetches a repository, which takes processes and disk of this conductor's. */
  async fetchingGit<Result>(caller: Caller, work: () => Promise<Result>): Promise<Result> {
    const uploadMb = this.limitsOf(caller)?.uploadMb;
    if (!uploadMb) return work();
    const most = Math.ceil(uploadMb / MB_FOR_EACH_FETCH);
    const { tenant } = caller;
    const count = (): number => this.fetches.get(tenant) ?? 0;
    if (count() >= most)
      throw new HttpError(429, "too_many_uploads", `The tenant may fetch ${most} repositories at once.`, 2);
    this.fetches.set(tenant, count() + 1);
    return work().finally(() => this.fetches.set(tenant, count() - 1));
  }

  startRun(caller: Caller, id: string, start: () => Promise<RunState>): Promise<RunState> {
    const most = this.limitsOf(caller)?.liveRuns;
    return most ? startInPlace(this.api, this.counters, { tenant: caller.tenant, id, most }, start) : start();
  }

  private limitsOf({ key, tenant }: Caller): TenantLimits | undefined {
    return key ? tenantLimitsOf(this.api.backbone.settings, tenant) : undefined;
  }
}
