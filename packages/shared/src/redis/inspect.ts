import type { Redis } from "ioredis";
import { mastersOf } from "./clients.ts";

export type RedisFacts = {
  place: string;
  version: string;
  mode: "standalone" | "sentinel" | "cluster";
  isReplica: boolean;
  usedBytes: number;
  /** 0 when it has none. */
  limitBytes: number;
  evictionPolicy: string;
  appendOnly: boolean;
};

/** What each master says of itself. It is asked by INFO, since managed services turn CONFIG off. */
export const inspectRedis = (redis: Redis): Promise<RedisFacts[]> => Promise.all(mastersOf(redis).map(inspectServer));

export async function inspectServer(server: Redis): Promise<RedisFacts> {
  const info = await server.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(.*)$`, "m").exec(info)?.[1];
  const { stream, options } = server;
  return {
    place: options.path ?? `${stream.remoteAddress}:${stream.remotePort}`,
    version: field("valkey_version") ?? field("redis_version") ?? "",
    mode: (field("(?:redis|server)_mode") ?? "standalone") as RedisFacts["mode"],
    isReplica: field("role") === "slave",
    // Redis leaves its buffers for replicas and the disk out of the limit.
    usedBytes: Number(field("used_memory") ?? 0) - Number(field("mem_not_counted_for_evict") ?? 0),
    limitBytes: Number(field("maxmemory") ?? 0),
    evictionPolicy: field("maxmemory_policy") ?? "noeviction",
    appendOnly: field("aof_enabled") === "1",
  };
}
