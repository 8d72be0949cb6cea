import type { Backbone } from "../backbone.ts";
import { script } from "../redis/script.ts";

/** Longer than any wait between two attempts. A call that succeeds leaves its count to expire. */
const KEPT_SECONDS = 3600;

const addScript = script<number>(`
local count = redis.call("INCR", KEYS[1])
redis.call("EXPIRE", KEYS[1], ${KEPT_SECONDS})
return count`);

/** How often a call has failed. It is kept in Redis, since another process may make the next attempt. */
export class FailedAttempts {
  private readonly backbone: Pick<Backbone, "redis" | "keys">;

  constructor(backbone: Pick<Backbone, "redis" | "keys">) {
    this.backbone = backbone;
  }

  /** Answers the count, this one included. */
  add(call: string): Promise<number> {
    return addScript(this.backbone.redis, [this.keyOf(call)], []);
  }

  async forget(call: string): Promise<void> {
    await this.backbone.redis.del(this.keyOf(call));
  }

  private keyOf(call: string): string {
    return `${this.backbone.keys.prefix}:failed-attempts:${call}`;
  }
}
