import { expect, test } from "vitest";
import { asked, solo, task, turnsOf } from "../faults/scenes.ts";
import { ownRedis } from "../support/redis-groups.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { gate, read, report, team } from "../support/team.ts";

const MB = 2 ** 20;

async function runInFlight() {
  const redis = await ownRedis({ config: { appendonly: "no" } });
  const held = gate();
  const stack = await startStack(team({ a: [held.before(read()), report()] }), { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a");
  await redis.admin.setrange("ballast", 40 * MB, "x");
  const fillTo = async (share) => {
    const used = Number(/used_memory:(\d+)/.exec(await redis.admin.info("memory"))[1]);
    await redis.admin.config("SET", "maxmemory", Math.round(used / share));
  };
  return { admin: redis.admin, stack, run, held, fillTo };
}

test("near the memory limit new runs and uploads get a 503, while a live run finishes", async () => {
  const { admin, stack, run, held, fillTo } = await runInFlight();
  const submit = () => stack.http("POST", "/v1/runs", { task });
  await fillTo(0.85);
  await expect.poll(async () => (await submit()).status, { interval: 300 }).toBe(503);
  const { headers, body } = await submit();
  expect([headers.get("retry-after"), body.code]).toEqual(["30", "storage_full"]);
  expect((await stack.http("POST", "/v1/snapshots", { files: [] })).status).toBe(503);

  held.open();
  expect((await stack.settled(run)).status).toBe("completed");
  await admin.del("ballast");
  await expect.poll(async () => (await submit()).status).toBe(202);
});

test("a Redis that is quite full costs a live run no call, and it goes on once there is room", async () => {
  const { admin, stack, run, held, fillTo } = await runInFlight();
  await fillTo(1.1);
  held.open();
  await expect.poll(() => admin.info("stats")).toMatch(/total_error_replies:\d\d\d/);
  expect(turnsOf(stack, "a")).toEqual([1]);
  await admin.del("ballast");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
});

test("a tenant that fills Redis is refused while there is still room for the others", async () => {
  const { stack, fillTo } = await runInFlight();
  const [flood, owl] = await Promise.all([stack.tenant("flood"), stack.tenant("owl")]);
  const submit = (caller) => caller.http("POST", "/v1/runs", { task });
  const steered = await flood.submit(solo());
  await flood.submit({ task, workspace: { files: { one: "1".repeat(12 * MB), two: "2".repeat(12 * MB) } } });
  await fillTo(0.7);
  await expect.poll(async () => (await submit(flood)).body.code, { interval: 300 }).toBe("too_much_stored");
  expect((await flood.http("POST", "/v1/snapshots/blobs", { blobs: {} })).status).toBe(429);
  await expect(flood.reply(steered, "More.")).rejects.toThrow("429");
  expect((await submit(owl)).status).toBe(202);
  await fillTo(0.55);
  await expect.poll(async () => (await submit(flood)).status).toBe(202);
});

test("on a Redis that is quite full, keys can still read and delete, within their limits", async () => {
  const { url, admin } = await ownRedis();
  const settings = { redisUrl: url, tenantLimits: { owl: { requestsPerMinute: 4 } } };
  const stack = await startStack(team(), { settings });
  const owl = await stack.tenant("owl");
  const path = `/v1/runs/${(await owl.run({ task })).id}`;
  await admin.config("SET", "maxmemory", 1);
  const statuses = [(await apiAt(stack.url, "wrong").http("GET", path)).status];
  for (const method of ["GET", "DELETE", "GET", "GET"]) statuses.push((await owl.http(method, path)).status);
  await admin.config("SET", "maxmemory", 0);
  expect(statuses).toEqual([401, 200, 204, 404, 429]);
});
