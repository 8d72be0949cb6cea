import type { Redis } from "ioredis";
import type { Backbone } from "../backbone.ts";
import type { Keys } from "../redis/keys.ts";
import type { RunStore } from "./run-store.ts";

/**
 * The lists that span runs: each tenant's by age, each stack's live ones by when they are next looked at, and all
 * finished ones by when they ended.
 */
export class RunIndex {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly runs: RunStore;
  private readonly finishedKey: string;
  private lastRank = 0;

  constructor({ redis, keys, runs }: Pick<Backbone, "redis" | "keys" | "runs">) {
    this.runs = runs;
    this.finishedKey = `${keys.prefix}:finished`;
    this.redis = redis;
    this.keys = keys;
  }

  async add(tenant: string, runId: string, at: number): Promise<void> {
    // Runs of one millisecond keep their order.
    this.lastRank = Math.max(this.lastRank + 1, at * 1000);
    await this.redis.zadd(this.keys.runs(tenant), "NX", this.lastRank, runId);
  }

  /** Newest first, from just past the run `cursor`. Undefined when there is no such run. */
  async page(tenant: string, limit: number, cursor?: string): Promise<string[] | undefined> {
    const key = this.keys.runs(tenant);
    if (cursor === undefined) return this.redis.zrevrange(key, 0, limit - 1);
    const rank = (await this.rankOf(tenant, cursor)) ?? (await this.rankOfDeleted(tenant, cursor));
    if (rank === undefined) return undefined;
    const [tied, older] = await Promise.all([
      this.redis.zrevrangebyscore(key, rank, rank),
      this.redis.zrevrangebyscore(key, `(${rank}`, "-inf", "LIMIT", 0, limit),
    ]);
    return [...tied.filter((runId) => runId < cursor), ...older].slice(0, limit);
  }

  async rankOf(tenant: string, runId: string): Promise<string | undefined> {
    return (await this.redis.zscore(this.keys.runs(tenant), runId)) ?? undefined;
  }

  async addFinished(runId: string, at: number): Promise<void> {
    await this.redis.zadd(this.finishedKey, at, runId);
  }

  async finishedBy(at: number, limit: number): Promise<string[]> {
    return this.redis.zrangebyscore(this.finishedKey, "-inf", at, "LIMIT", 0, limit);
  }

  /** With no tenant, for a run of which nothing else is left. */
  async remove(runId: string, tenant?: string): Promise<void> {
    if (tenant !== undefined) await this.redis.zrem(this.keys.runs(tenant), runId);
    await this.redis.zrem(this.finishedKey, runId);
  }

  /** Only ever brings a visit forward. */
  async visitBy(stack: string, runId: string, at: number): Promise<void> {
    await this.redis.zadd(this.keys.visits(stack), "LT", at, runId);
  }

  async visitAt(stack: string, runId: string, at: number): Promise<void> {
    await this.redis.zadd(this.keys.visits(stack), at, runId);
  }

  async visitAllNow(stack: string): Promise<void> {
    await this.redis.zunionstore(this.keys.visits(stack), 1, this.keys.visits(stack), "WEIGHTS", 0);
  }

  async endVisits(stack: string, runId: string): Promise<void> {
    await this.redis.zrem(this.keys.visits(stack), runId);
  }

  async hasLiveRuns(stack: string): Promise<boolean> {
    return (await this.redis.exists(this.keys.visits(stack))) === 1;
  }

  async due(stack: string, now: number, limit: number): Promise<string[]> {
    return this.redis.zrangebyscore(this.keys.visits(stack), "-inf", now, "LIMIT", 0, limit);
  }

  /** A caller may delete each page before it asks for the next. */
  private async rankOfDeleted(tenant: string, runId: string): Promise<string | undefined> {
    const tombstone = await this.runs.tombstone(runId);
    return tombstone?.tenant === tenant ? tombstone.rank : undefined;
  }
}
