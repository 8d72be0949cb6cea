import type { Redis } from "ioredis";
import type { Keys } from "../redis/keys.ts";
import { optionalScript, script } from "../redis/script.ts";

export type Count = { total: number; msLeft: number };

export const PERIOD_MS = { minute: 60_000, day: 86_400_000 };

const countScript = optionalScript<[total: number, msLeft: number]>(`
local total = redis.call("INCRBY", KEYS[1], ARGV[1])
if redis.call("PTTL", KEYS[1]) < 0 then redis.call("PEXPIRE", KEYS[1], ARGV[2]) end
return { total, redis.call("PTTL", KEYS[1]) }`);

const enterScript = script<0 | 1>(`
if not redis.call("ZSCORE", KEYS[1], ARGV[1]) and redis.call("ZCARD", KEYS[1]) >= tonumber(ARGV[2]) then return 0 end
redis.call("ZADD", KEYS[1], ARGV[3], ARGV[1])
return 1`);

/** What all conductors count together: amounts in a minute or a day, and each tenant's live runs. */
export class AccessCounters {
  private readonly redis: Redis;
  private readonly prefix: string;

  constructor(redis: Redis, keys: Keys) {
    this.redis = redis;
    this.prefix = `${keys.prefix}:access`;
  }

  /** A period starts with its first amount, and runs on Redis's clock. Undefined while Redis takes no writes. */
  async add(period: keyof typeof PERIOD_MS, name: string, amount: number): Promise<Count | undefined> {
    const reply = await countScript(this.redis, [`${this.prefix}:${period}:${name}`], [amount, PERIOD_MS[period]]);
    return reply && { total: reply[0], msLeft: reply[1] };
  }

  /** False if the tenant has `most` other live runs. */
  async enterRun(tenant: string, runId: string, most: number): Promise<boolean> {
    return (await enterScript(this.redis, [this.liveRuns(tenant)], [runId, most, Date.now()])) === 1;
  }

  async leaveRun(tenant: string, runId: string): Promise<void> {
    await this.redis.zrem(this.liveRuns(tenant), runId);
  }

  async sampleRuns(tenant: string, count: number): Promise<{ runId: string; enteredAt: number }[]> {
    const pairs = await this.redis.zrandmember(this.liveRuns(tenant), count, "WITHSCORES");
    return pairs.flatMap((runId, index) => (index % 2 ? [] : { runId, enteredAt: Number(pairs[index + 1]) }));
  }

  private liveRuns(tenant: string): string {
    return `${this.prefix}:live-runs:${tenant}`;
  }
}
