import { inject, onTestFinished } from "vitest";
import { openRedisRelay } from "../support/redis-relay.ts";

/** A relay to the tests' Redis, for the length of one test. */
export async function startRedisRelay() {
  const relay = await openRedisRelay(inject("redisUrl"));
  onTestFinished(relay.close);
  return relay;
}
