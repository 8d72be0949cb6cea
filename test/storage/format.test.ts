import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Redis } from "ioredis";
import { expect, inject, onTestFinished, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { FIXTURE, factsOf, restoreKey } from "./fixture.ts";
import { REQUESTS, readAll, script, storeOf } from "./scenes.ts";

const { token, facts, keys } = JSON.parse(readFileSync(FIXTURE, "utf8"));

async function openFixture() {
  const redis = new Redis(inject("redisUrl"));
  onTestFinished(() => redis.disconnect());
  const redisPrefix = `test-${randomUUID()}`;
  for (const [key, written] of Object.entries(keys)) await restoreKey(redis, `${redisPrefix}:${key}`, written);
  return startStack(script(), { settings: { redisPrefix } });
}

test("all that format 1 stored is read, goes on, and can be deleted", async () => {
  const stack = await openFixture();
  const store = await storeOf(stack);
  const [built, hidden, waiting] = [facts.built.run, facts.hidden.run, facts.waiting.run];
  for (const written of Object.values(facts)) expect(await factsOf(stack, written.run)).toMatchObject(written);
  expect([facts.built.patch, facts.hidden.shownPackages]).toEqual([expect.stringContaining("a + b"), 0]);
  expect(Object.values(await readAll(stack, built)).filter((text) => !text.startsWith("200 "))).toEqual([]);
  expect(Object.values(await readAll(stack, hidden)).filter((text) => text.startsWith("5"))).toEqual([]);

  const { body } = await stack.http("GET", "/v1/runs", undefined, { authorization: `Bearer ${token}` });
  expect(body.runs.map(({ id }) => id)).toEqual([waiting.id, hidden.id, built.id]);
  const repeat = (request, key) => stack.http("POST", "/v1/runs", request, { "idempotency-key": key });
  expect((await repeat(REQUESTS.built, "built")).body.id).toBe(built.id);
  expect((await repeat({ task: "Hi." }, "deleted")).status).toBe(422);

  await store.tidyIn(1000);
  await stack.reply(waiting, "The first.");
  expect((await stack.settled(waiting)).status).toBe("completed");
  expect(stack.model.requests.map(({ turn }) => turn)).toEqual([2, 3]);
  expect(stack.model.requests.at(-1).text).toContain("The limit is 41.");

  for (const { id } of [built, hidden, waiting])
    expect((await stack.http("DELETE", `/v1/runs/${id}`)).status).toBe(204);
  expect([...(await store.keys("tenant:*:blob*")), ...(await store.keys("*snapshot*"))]).toEqual([]);
});

test("a run in a later format is left alone", async () => {
  const stack = await openFixture();
  const { redis, prefix, runs } = await storeOf(stack);
  const { id } = facts.built.run;
  await redis.hset(`${prefix}run:{${id}}:state`, "format", 2);
  await expect(runs.load(id)).rejects.toThrow("stored in format 2. Upgrade Tutti");
  expect((await stack.http("DELETE", `/v1/runs/${id}`)).status).toBe(500);
  expect(await redis.hexists(`${prefix}run:{${id}}:state`, "archive")).toBe(1);
});
