import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { RateLimits } from "./rate-limits.ts";
import { fleetOnRedis } from "./testing/fleet.ts";

function limitedTo(limit, times) {
  const connect = fleetOnRedis();
  const join = () => {
    const store = connect();
    const limits = new RateLimits(store, times);
    const take = (ticket, tokens = 1, more = {}) =>
      limits.take({ model: "a/{b}", limit, tenant: "acme", ticket, tokens, ...more });
    const wait = async (...wish) => {
      for (;;) {
        const { lease, waitMs } = await take(...wish);
        if (lease) return lease;
        await sleep(waitMs);
      }
    };
    return { ...store, take, wait };
  };
  return { ...join(), join };
}

test.each([
  ["requests", { requests: 15 }, () => 1],
  ["tokens", { tokens: 3000 }, ({ tokens }) => tokens],
])("no window at the provider holds more %s than the limit, from three processes", async (unit, limit, amountOf) => {
  const windowMs = 400;
  const { join } = limitedTo(limit, { windowMs, leaseMs: 6000 });
  const processes = [join(), join(), join()];
  const seen = [];
  await Promise.all(
    Array.from({ length: 60 }, async (_, place) => {
      const most = 100 + ((place * 137) % 500);
      const lease = await processes[place % 3].wait(`agent-${place}`, most, { tenant: `tenant-${place % 4}` });
      // The provider counts a call at some moment of its own choosing.
      await sleep((place * 53) % 120);
      const tokens = Math.ceil(most * 0.7);
      seen.push({ at: Date.now(), tokens });
      lease.settle(tokens);
    }),
  );
  const totals = seen.map(({ at: start }) =>
    seen.filter(({ at }) => at >= start && at < start + windowMs).reduce((sum, call) => sum + amountOf(call), 0),
  );
  expect(Math.max(...totals)).toBeLessThanOrEqual(limit[unit]);
});

test("a call gives back the tokens that it did not use, and one that was never made gives back all", async () => {
  const { take } = limitedTo({ tokens: 1000, requests: 2 });
  const first = await take("a", 900);
  expect(await take("b", 900)).toMatchObject({ hasJoined: true, waitMs: 100 });
  first.lease.settle(100);
  (await take("b", 900)).lease.cancel();
  (await take("c", 900)).lease.settle();
  expect(await take("d", 1)).toMatchObject({ waitMs: 15_000 });
});

test("small calls pass a large one only while there is room for it too", async () => {
  const { take } = limitedTo({ tokens: 1000 });
  const first = await take("first", 500);
  expect((await take("large", 900)).lease).toBeUndefined();
  expect((await take("small", 50, { tenant: "other" })).lease).toBeUndefined();
  first.lease.settle(10);
  expect((await take("small", 50, { tenant: "other" })).lease).toBeDefined();
  expect((await take("another", 50, { tenant: "other" })).lease).toBeUndefined();
  expect((await take("large", 900)).lease).toBeDefined();
});

test("a tenant's calls take turns with those of a tenant that came first with a flood", async () => {
  const { take } = limitedTo({ requests: 1 });
  let holder = (await take("first")).lease;
  const waiting = [...Array.from({ length: 50 }, (_, place) => `flood-${place}`), "calm-0", "calm-1"];
  const ask = (ticket) => take(ticket, 1, { tenant: ticket.split("-")[0] });
  for (const ticket of waiting) await ask(ticket);

  const served = [];
  while (served.length < 4) {
    holder.cancel();
    const answers = await Promise.all(waiting.map(ask));
    const place = answers.findIndex(({ lease }) => lease);
    holder = answers[place].lease;
    served.push(...waiting.splice(place, 1));
  }
  expect(served).toEqual(["flood-0", "calm-0", "flood-1", "calm-1"]);
});

test("a dead holder's call counts in full for its lease and a window, and a dead waiter's place lapses", async () => {
  const times = { windowMs: 400, leaseMs: 300 };
  const { join, wait, redis, keys } = limitedTo({ tokens: 1000 }, times);
  const dying = join();
  const startedAt = Date.now();
  await dying.take("holder", 600);
  await dying.take("waiter", 600);
  dying.redis.disconnect();
  (await wait("next", 600)).cancel();
  expect(Date.now() - startedAt).toBeGreaterThanOrEqual(times.windowMs + times.leaseMs);
  const left = await redis.keys(`${keys.prefix}*`);
  expect(await Promise.all(left.map((key) => redis.pttl(key)))).not.toContain(-1);
});

test("a live call counts for as long as it takes", async () => {
  const { take } = limitedTo({ requests: 1 }, { windowMs: 100, leaseMs: 1500 });
  const { lease } = await take("slow");
  await sleep(1800);
  expect((await take("next")).lease).toBeUndefined();
  lease.cancel();
});
