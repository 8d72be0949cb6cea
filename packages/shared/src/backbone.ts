import type { Redis } from "ioredis";
import { Bus } from "./bus/bus.ts";
import { createLogger, type Logger } from "./log.ts";
import { Channels } from "./redis/channels.ts";
import { REJOINED } from "./redis/clients.ts";
import { connectRedis } from "./redis/connect.ts";
import { Keys } from "./redis/keys.ts";
import { MemoryGauge } from "./redis/memory.ts";
import type { Settings } from "./settings/index.ts";
import { RunStore } from "./store/run-store.ts";
import { openTelemetry, type Telemetry } from "./telemetry/index.ts";

/** What every service stands on. */
export type Backbone = {
  settings: Settings;
  log: Logger;
  redis: Redis;
  keys: Keys;
  channels: Channels;
  bus: Bus;
  runs: RunStore;
  memory: MemoryGauge;
  telemetry: Telemetry;
  /** Calls the listener whenever Redis is back after a break, in which it may have lost its last writes. */
  onRejoin(listener: () => void): void;
  close(): Promise<void>;
};

export async function openBackbone(service: string, settings: Settings): Promise<Backbone> {
  const log = createLogger(service, settings);
  const redis = await connectRedis(settings, log);
  const keys = new Keys(settings.redisPrefix);
  const channels = new Channels(redis, log);
  const bus = new Bus(redis, keys, settings.stack, log);
  const memory = new MemoryGauge(redis, settings.redisFullPercent, log);
  const onRejoin = (listener: () => void): void => void redis.on(REJOINED, listener);
  const parts = { settings, log, redis, keys, channels, bus, memory, onRejoin, runs: new RunStore(redis, keys) };
  const telemetry = await openTelemetry(service, parts);
  const close = async (): Promise<void> => {
    await telemetry.close();
    channels.close();
    // The connection may break meanwhile, which is no reason for a stop to fail.
    if (redis.status === "ready") await bus.close().then(() => redis.quit().catch(() => {}));
    else redis.disconnect();
  };
  return { ...parts, telemetry, close };
}
