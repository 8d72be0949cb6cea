import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { expect, inject, onTestFinished, test } from "vitest";
import { openBackbone } from "../backbone.ts";
import { loadSettings } from "../settings/index.ts";

async function openBus() {
  const flags = { redisUrl: inject("redisUrl"), redisPrefix: `test-${randomUUID()}`, logLevel: "silent" };
  const { bus, redis, keys, close } = await openBackbone("test", loadSettings({ env: {}, folder: tmpdir(), flags }));
  onTestFinished(close);
  const send = (tenant, count, first = 0) =>
    Promise.all(
      Array.from({ length: count }, (_, n) =>
        bus.assign("main", { runId: "run", tenant, agent: tenant, number: first + n, role: "scout" }),
      ),
    );
  /** The next jobs, in the order in which one consumer gets them. */
  const take = async (count) => {
    const taken = [];
    let closed;
    const consumer = await bus.consume("scout", 1, async ({ data }) => {
      if (taken.push(data) === count) closed = consumer.close();
    });
    await expect.poll(() => taken.length).toBe(count);
    await closed;
    return taken;
  };
  return { bus, redis, keys, send, take, keysLeft: () => redis.keys(`${keys.prefix}:*`) };
}

const countOf = (jobs, tenant) => jobs.filter((job) => job.tenant === tenant).length;

test("tenants that come after thousands of another's jobs take turns with it, each in its own order", async () => {
  const { bus, send, take } = await openBus();
  await send("flood", 3000);
  expect((await take(50)).map(({ number }) => number)).toEqual([...Array(50).keys()]);
  await send("owl", 1);
  await send("wren", 20);
  expect((await bus.depths()).scout).toEqual({ waiting: 2971, active: 0, delayed: 0 });
  expect(new Set(await bus.tenantsWaiting("scout"))).toEqual(new Set(["flood", "owl", "wren"]));

  const next = await take(22);
  expect(countOf(next.slice(0, 4), "owl")).toBe(1);
  expect([countOf(next, "flood"), countOf(next, "wren")]).toEqual([11, 10]);
});

test("a flood that has been served is not held against its tenant", async () => {
  const { send, take } = await openBus();
  await send("flood", 200);
  await take(200);
  await send("owl", 200);
  await send("flood", 1, 200);
  expect(countOf(await take(20), "flood")).toBe(1);
});

test("a job that is sent again is not queued twice, and does not push its tenant back", async () => {
  const { bus, send, take, keysLeft } = await openBus();
  await send("flood", 200);
  for (let visit = 0; visit < 20; visit++) await send("owl", 5);
  await send("owl", 1, 5);
  expect(countOf(await take(30), "owl")).toBe(6);
  expect(await bus.unfinished("scout")).toHaveLength(176);
  await bus.remove();
  await expect.poll(keysLeft).toEqual([]);
});

test("a consumer never has more jobs than its places, and closes only once they have ended", async () => {
  const { bus, send } = await openBus();
  await send("flood", 100);
  const ends = [];
  const consumer = await bus.consume("scout", 7, () => new Promise((end) => ends.push(end)));
  await expect.poll(() => ends.length).toBe(7);
  for (const end of ends.splice(0, 3)) end();
  await expect.poll(async () => (await bus.depths()).scout).toEqual({ waiting: 90, active: 7, delayed: 0 });

  const closed = consumer.close();
  await expect.poll(() => ends.length).toBe(7);
  for (const end of ends) end();
  await closed;
  expect((await bus.depths()).scout).toEqual({ waiting: 90, active: 0, delayed: 0 });
});

test("a full consumer leaves the wake-up for a new job to the others", async () => {
  const { bus, redis, keys, send } = await openBus();
  await send("owl", 1);
  const ends = [];
  const consumer = await bus.consume("scout", 1, () => new Promise((end) => ends.push(end)));
  await expect.poll(() => ends.length).toBe(1);
  await bus.depths();
  await send("owl", 1, 1);
  await expect.poll(() => redis.exists(`${keys.queues}:{main.scout}:marker`)).toBe(1);
  const closed = consumer.close();
  ends[0]();
  await closed;
});
