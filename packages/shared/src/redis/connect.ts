import { InputError } from "@tutti/contract";
import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import type { Settings } from "../settings/index.ts";
import { parseRedisUrl, type RedisAddress } from "./address.ts";
import { inspectRedis, type RedisFacts } from "./inspect.ts";
import { openClient } from "./open.ts";

/** Failures that waiting will not mend, each with what does. */
const LASTING: [RegExp, string][] = [
  [/WRONGPASS|NOAUTH/, "Check the user and the password. Sentinels take theirs as ?sentinelPassword=."],
  [/NOPERM/, "Give its user the permissions that docs/redis.md lists."],
  [/self.signed|unable to (verify|get local issuer)/, "Name the authority that signed it, with ?ca=FILE."],
  [/certificate's altnames/, "Name the host that its certificate is for, with ?servername=NAME."],
  [/certificate required/, "It wants a client's certificate: add ?cert=FILE&key=FILE."],
  [/cluster support disabled/, "It is no cluster, so leave +cluster out."],
  [/unknown command .sentinel/i, "It is no sentinel, so leave +sentinel out."],
  [/DB index is out of range/, "Name another database."],
];

const OLDEST_VERSION = "6.2";

function rankOf(version: string): number {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major * 1000 + minor;
}

const refusal = (reason: string): InputError => InputError.at("TUTTI_REDIS_URL", reason, "invalid_setting");

export async function connectRedis({ redisUrl, redisWaitSeconds }: Settings, log: Logger): Promise<Redis> {
  if (!redisUrl)
    throw refusal("is not set. A service needs a Redis, such as redis://127.0.0.1:6379. `tutti up` brings its own.");
  const address = parseRedisUrl(redisUrl);
  let redis: Redis | undefined;
  try {
    redis = openClient(address);
    logOutages(redis, log);
    await firstConnection(redis, redisWaitSeconds * 1000);
    for (const facts of await inspectRedis(redis)) refuseUnfit(facts, address);
    return redis;
  } catch (error) {
    redis?.disconnect();
    if (error instanceof InputError) throw error;
    const reason = (error as Error).message.trim().replace(/\.$/, "");
    throw refusal(`cannot use the Redis at ${address.place}: ${reason}. ${remedyFor(reason) ?? ""}`.trim());
  }
}

const remedyFor = (reason: string): string | undefined => LASTING.find(([sign]) => sign.test(reason))?.[1];

function refuseUnfit({ place, version, mode, isReplica, evictionPolicy }: RedisFacts, { kind }: RedisAddress): void {
  if (mode === "sentinel") throw refusal(`${place} is a sentinel. Write redis+sentinel://HOST:PORT/MASTER.`);
  if (mode === "cluster" && kind !== "cluster")
    throw refusal(`${place} is a node of a cluster. Write redis+cluster://HOST:PORT.`);
  if (version && rankOf(version) < rankOf(OLDEST_VERSION))
    throw refusal(`${place} is Redis ${version}. Upgrade it to ${OLDEST_VERSION} or later.`);
  if (isReplica) throw refusal(`${place} is a read-only replica. Name its master.`);
  if (evictionPolicy !== "noeviction") {
    const fix = `Set maxmemory-policy to noeviction, in redis.conf or in your provider's settings`;
    throw refusal(`the Redis at ${place} evicts keys (${evictionPolicy}), and so would lose runs. ${fix}.`);
  }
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

/** Redis may still be starting, so it is given time. */
function firstConnection(redis: Redis, patienceMs: number): Promise<void> {
  let failure = new Error("it does not answer");
  return new Promise((resolve, reject) => {
    const settle = (error?: Error): void => {
      clearTimeout(timer);
      redis.off("error", note).off("ready", succeed);
      if (error) reject(error);
      else resolve();
    };
    const note = (error: Error & { lastNodeError?: Error }): void => {
      failure = error.lastNodeError ?? error;
      if (remedyFor(failure.message)) settle(failure);
    };
    const succeed = (): void => settle();
    const timer = setTimeout(() => settle(failure), patienceMs);
    redis.on("error", note).on("ready", succeed);
  });
}
