import { createHash } from "node:crypto";
import type { Redis } from "ioredis";

export type Script<Reply> = (redis: Redis, keys: string[], args: (string | number)[]) => Promise<Reply>;

/** ioredis sends a script's text once for each connection, and again if Redis has forgotten it. */
export function script<Reply>(...parts: string[]): Script<Reply> {
  const lua = parts.join("\n");
  const name = `tutti${createHash("sha1").update(lua).digest("hex")}`;
  return (redis, keys, args) => {
    if (!(name in redis)) redis.defineCommand(name, { lua });
    const command = Reflect.get(redis, name) as (keyCount: number, ...rest: unknown[]) => Promise<Reply>;
    return command.call(redis, keys.length, keys, args);
  };
}

/** A list as script arguments: its length, then its items. Lua reads it back with `take_list`. */
export const counted = <Item>(items: Item[]): (Item | number)[] => [items.length, ...items];
