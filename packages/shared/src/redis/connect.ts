import { once } from "node:events";
import { InputError } from "@tutti/contract";
import { type Command, Redis, type RedisOptions } from "ioredis";
import type { Logger } from "../log.ts";
import type { Settings } from "../settings/index.ts";

/** Sends the commands of one turn of the event loop in one write, which Redis then syncs to disk once. */
class BatchingRedis extends Redis {
  override sendCommand(command: Command, stream?: Parameters<Redis["sendCommand"]>[1]): unknown {
    const socket = this.stream;
    if (socket && !socket.writableCorked) {
      socket.cork();
      setImmediate(() => socket.uncork());
    }
    return super.sendCommand(command, stream);
  }
}

const OPTIONS = {
  // Commands wait out an outage instead of failing, which BullMQ requires too.
  maxRetriesPerRequest: null,
  retryStrategy: (attempt: number) => Math.min(attempt * 50, 500),
} satisfies RedisOptions;

export async function connectRedis({ redisUrl: url, redisWaitSeconds }: Settings, log: Logger): Promise<Redis> {
  if (!url) {
    const advice = "is not set. A service needs a Redis, such as redis://127.0.0.1:6379. `tutti up` brings its own.";
    throw InputError.at("TUTTI_REDIS_URL", advice, "invalid_setting");
  }
  const address = new URL(url);
  const redis =
    address.protocol === "unix:"
      ? new BatchingRedis({ ...OPTIONS, path: decodeURIComponent(address.pathname) })
      : new BatchingRedis(url, OPTIONS);
  logOutages(redis, log);
  await firstConnection(redis, address.host || address.pathname, redisWaitSeconds * 1000);
  return redis;
}

/** Once for each outage, not for each failed attempt to reconnect. */
export function logOutages(redis: Redis, log: Logger): void {
  let down = false;
  redis.on("error", (error: Error) => {
    if (!down) log.warn({ reason: error.message }, "Redis is out of reach; retrying");
    down = true;
  });
  redis.on("ready", () => {
    if (down) log.info("Redis is back");
    down = false;
  });
}

/** Redis may still be starting, so it is given time. A wrong password will not mend itself. */
async function firstConnection(redis: Redis, place: string, patienceMs: number): Promise<void> {
  const giveUpAt = Date.now() + patienceMs;
  while (redis.status !== "ready") {
    try {
      await once(redis, "ready", { signal: AbortSignal.timeout(Math.ceil(patienceMs)) });
    } catch (error) {
      const { message } = error as Error;
      if (Date.now() < giveUpAt && !/WRONGPASS|NOAUTH|NOPERM/.test(message)) continue;
      redis.disconnect();
      throw InputError.at("TUTTI_REDIS_URL", `cannot use the Redis at ${place}: ${message}`, "invalid_setting");
    }
  }
}
