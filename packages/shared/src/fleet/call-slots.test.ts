import { expect, onTestFinished, test } from "vitest";
import { createLogger } from "../log.ts";
import { Channels } from "../redis/channels.ts";
import { CallSlots } from "./call-slots.ts";
import { fleetOnRedis } from "./testing/fleet.ts";

/** One slot, which `holder` has and `waiter` waits for. Neither renews by itself. */
async function oneInLine() {
  const connect = fleetOnRedis();
  const { redis, keys } = connect();
  const [line, leases] = keys.callSlots;
  const join = async () => {
    const own = connect().redis;
    const channels = new Channels(own, createLogger("test", { logLevel: "silent" }));
    const slots = await CallSlots.open(own, keys, channels, 1);
    slots.close();
    onTestFinished(() => channels.close());
    const process = { channels, hasSlot: false, caughtUp: () => own.ping() };
    const last = () => redis.zrange(line, -1, -1);
    const before = await last();
    process.taken = slots
      .take("owl", new AbortController().signal)
      .finally(() => Object.assign(process, { hasSlot: true }));
    await expect.poll(last).not.toEqual(before);
    await process.caughtUp();
    return process;
  };
  const [holder, waiter] = [await join(), await join()];
  return { redis, keys, leases, join, holder, waiter, tickets: await redis.zrange(line, 0, -1) };
}

test("old news of a turn, as a process reads it after a freeze, gives no slot", async () => {
  const { redis, keys, holder, waiter, tickets } = await oneInLine();
  const channel = keys.channel("call-slots");
  const heard = [];
  await waiter.channels.listen(channel, { message: (ticket) => heard.push(ticket), missed() {} });
  await redis.publish(channel, tickets[1]);
  await expect.poll(() => heard).toHaveLength(1);
  await waiter.caughtUp();
  expect(waiter.hasSlot).toBe(false);

  (await holder.taken)();
  await waiter.taken;
});

test("a dead waiter whose turn comes holds the slot for a second, and not for its whole lease", async () => {
  const { redis, keys, leases, holder, waiter, tickets } = await oneInLine();
  waiter.channels.close();
  await expect.poll(async () => (await redis.pubsub("NUMSUB", keys.channel("call-slots")))[1]).toBe(1);
  (await holder.taken)();
  await holder.caughtUp();
  const [seconds, micros] = await redis.time();
  expect(await redis.zscore(leases, tickets[1]).then(Number)).toBeLessThanOrEqual(
    seconds * 1000 + micros / 1000 + 1000,
  );
});

test("the first process back after an outage does not take the slots of those that are still calling", async () => {
  const { redis, leases, join, tickets } = await oneInLine();
  await redis.zadd(leases, 1, tickets[0], 1, tickets[1]);
  expect((await join()).hasSlot).toBe(false);
  expect(await redis.zscore(leases, tickets[0]).then(Number)).toBeGreaterThan(1);
});

test("a tenant's first call goes ahead of another's flood, and never ahead of a holder", async () => {
  const connect = fleetOnRedis();
  const [{ redis, keys }, subscriber] = [connect(), connect().redis];
  const listen = (channel, { message }) => subscriber.on("message", (_, text) => message(text)).subscribe(channel);
  const slots = await CallSlots.open(redis, keys, { listen }, 2);
  const order = [];
  let [inFlight, most] = [0, 0];
  const call = async (tenant) => {
    const leave = await slots.take(tenant, new AbortController().signal);
    order.push(tenant);
    most = Math.max(most, ++inFlight);
    await redis.ping();
    inFlight--;
    leave();
  };
  await Promise.all([...Array(40).fill("flood"), "a-owl", "a-owl"].map(call));
  slots.close();
  expect([most, order.slice(0, 2)]).toEqual([2, ["flood", "flood"]]);
  expect(order.lastIndexOf("a-owl")).toBeLessThan(6);
  expect(await redis.exists(keys.callSlots)).toBe(0);
});
