import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";

export type Script<Reply> = (redis: Redis, keys: string[], args: (string | number | Buffer)[]) => Promise<Reply>;

/** Redis is full, cannot save, or lacks replicas. It refuses a script at its first write, so the script can be run again. */
const TAKES_NO_WRITES = /\b(OOM|MISCONF|NOREPLICAS)\b/;
const RETRY_MS = 250;

/** For a write that may be left out: gives undefined if Redis takes none. */
export function optionalScript<Reply>(...parts: string[]): Script<Reply | undefined> {
  // ioredis sends a script's text once for each connection, and again if Redis has forgotten it.
  const lua = parts.join("\n");
  const name = `tutti${createHash("sha1").update(lua).digest("hex")}`;
  return async (redis, keys, args) => {
    if (!(name in redis)) redis.defineCommand(name, { lua });
    const command = Reflect.get(redis, name) as (keyCount: number, ...rest: unknown[]) => Promise<Reply>;
    try {
      return await command.call(redis, keys.length, keys, args);
    } catch (error) {
      if (TAKES_NO_WRITES.test((error as Error).message)) return undefined;
      throw error;
    }
  };
}

/** Waits out a Redis that takes no writes like any outage, since to fail would throw away a model's reply. */
export function script<Reply>(...parts: string[]): Script<Reply> {
  const attempt = optionalScript<Reply>(...parts);
  return async (redis, keys, args) => {
    for (;;) {
      const reply = await attempt(redis, keys, args);
      if (reply !== undefined) return reply;
      await sleep(RETRY_MS);
    }
  };
}

/** A list as script arguments: its length, then its items. Lua reads it back with `take_list`. */
export const asList = <Item>(items: Item[]): (Item | number)[] => [items.length, ...items];
