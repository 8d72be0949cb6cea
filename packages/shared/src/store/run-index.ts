import type { Redis } from "ioredis";
import type { Keys } from "../redis/keys.ts";

/** The lists that span runs: each tenant's by age, and each stack's live ones by when they are next looked at. */
export class RunIndex {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private lastRank = 0;

  constructor(redis: Redis, keys: Keys) {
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
    const rank = cursor === undefined ? -1 : await this.redis.zrevrank(this.keys.runs(tenant), cursor);
    return rank === null ? undefined : this.redis.zrevrange(this.keys.runs(tenant), rank + 1, rank + limit);
  }

  /** Only ever brings a visit forward. */
  async visitBy(stack: string, runId: string, at: number): Promise<void> {
    await this.redis.zadd(this.keys.visits(stack), "LT", at, runId);
  }

  async visitAt(stack: string, runId: string, at: number): Promise<void> {
    await this.redis.zadd(this.keys.visits(stack), at, runId);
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
}
