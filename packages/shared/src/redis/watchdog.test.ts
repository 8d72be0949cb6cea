import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, inject, onTestFinished, test } from "vitest";
import { openRedisRelay } from "../../../../test/support/redis-relay.ts";
import { parseRedisUrl } from "./address.ts";
import { REJOINED } from "./clients.ts";
import { openClient } from "./open.ts";

async function throughRelay() {
  const relay = await openRedisRelay(inject("redisUrl"));
  const redis = openClient(parseRedisUrl(relay.url));
  const errors = [];
  redis.on("error", ({ message }) => errors.push(message));
  onTestFinished(() => {
    redis.disconnect();
    relay.close();
  });
  await once(redis, "ready");
  return { relay, redis, errors };
}

test("an idle connection that goes silent is made anew, but a slow upload is given its time", async () => {
  const [idle, busy] = await Promise.all([throughRelay(), throughRelay()]);
  const caught = busy.relay.hold(/echo/);
  const upload = busy.redis.echo("x".repeat(4_000_000));
  const letThrough = await caught;
  const heal = idle.relay.cut();
  heal();
  await new Promise((resolve) => idle.redis.once(REJOINED, resolve));
  expect(idle.errors).toEqual(["Redis has gone silent"]);

  await sleep(1000);
  letThrough();
  expect(await upload).toHaveLength(4_000_000);
  expect(busy.errors).toEqual([]);
});
