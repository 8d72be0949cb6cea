import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";

export type Script<Reply> = (redis: Redis, keys: string[], args: (string | number | Buffer)[]) => Promise<Reply>;

/** Redis is full, cannot save, or lacks replicas. It refuses a script at its first write, so the script can be run again. */
const TAKES_NO_WRITES = /\b(OOM|MISCONF|NOREPLICAS)\b/;
const RETRY_MS = 250;

/** ioredis sends a script's text once for each connection, and again if Redis has forgotten it. */
export function script<Reply>(...parts: string[]): Script<Reply> {
  const lua = parts.join("\n");
  const name = `tutti${createHash("sha1").update(lua).digest("hex")}`;
  return async (redis, keys, args) => {
    if (!(name in redis)) redis.defineCommand(name, { lua });
    const command = Reflect.get(redis, name) as (keyCount: number, ...rest: unknown[]) => Promise<Reply>;
    for (;;) {
      try {
        return await command.call(redis, keys.length, keys, args);
      } catch (error) {
        // To fail would throw away a model's reply, so this is waited out like any outage.
        if (!TAKES_NO_WRITES.test((error as Error).message)) throw error;
        await sleep(RETRY_MS);
      }
    }
  };
}

/** A list as script arguments: its length, then its items. Lua reads it back with `take_list`. */
export const counted = <Item>(items: Item[]): (Item | number)[] => [items.length, ...items];
