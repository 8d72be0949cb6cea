import { randomUUID } from "node:crypto";
import { Redis } from "ioredis";
import { inject, onTestFinished } from "vitest";
import { Keys } from "../../redis/keys.ts";

/** Gives the function that makes one more process's connection to the same fleet. */
export function fleetOnRedis(settings = {}) {
  const keys = new Keys(`test-${randomUUID()}`);
  return () => {
    const redis = new Redis(inject("redisUrl"));
    onTestFinished(() => redis.disconnect());
    return { redis, keys, settings: { dailyCaps: {}, ...settings } };
  };
}
