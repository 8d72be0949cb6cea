import type { Redis } from "ioredis";
import type { Channels } from "../redis/channels.ts";
import type { Keys } from "../redis/keys.ts";

/** When one process is told to slow down, all of them wait. Each keeps a copy, so that asking costs nothing. */
export class CoolDowns {
  private readonly redis: Redis;
  private readonly key: string;
  private readonly channel: string;
  private readonly ends = new Map<string, number>();

  private constructor(redis: Redis, keys: Keys, stack: string) {
    this.redis = redis;
    this.key = keys.coolDowns(stack);
    this.channel = keys.channel(`cool-downs:${stack}`);
  }

  static async open(redis: Redis, keys: Keys, channels: Channels, stack: string): Promise<CoolDowns> {
    const coolDowns = new CoolDowns(redis, keys, stack);
    await channels.listen(coolDowns.channel, {
      message: (payload) => coolDowns.extend(...(JSON.parse(payload) as [string, number])),
      missed: () => coolDowns.catchUp().catch(() => {}),
    });
    await coolDowns.catchUp();
    return coolDowns;
  }

  remainingMs(model: string): number {
    return Math.max(0, (this.ends.get(model) ?? 0) - Date.now());
  }

  async start(model: string, durationMs: number): Promise<void> {
    const end = Date.now() + durationMs;
    this.extend(model, end);
    await Promise.all([
      this.redis.publish(this.channel, JSON.stringify([model, end])),
      this.redis.zadd(this.key, "GT", end, model),
      this.redis.pexpireat(this.key, Math.ceil(Math.max(...this.ends.values()))),
    ]);
  }

  private extend(model: string, end: number): void {
    this.ends.set(model, Math.max(end, this.ends.get(model) ?? 0));
  }

  private async catchUp(): Promise<void> {
    for (const model of await this.redis.zrangebyscore(this.key, Date.now(), "+inf")) {
      this.extend(model, Number(await this.redis.zscore(this.key, model)));
    }
  }
}
