import { expect, onTestFinished, test, vi } from "vitest";
import { dailyCapOf } from "./daily-caps.ts";
import { allSpendToday, DailySpend, spendToday } from "./daily-spend.ts";
import { fleetOnRedis } from "./testing/fleet.ts";

const CALL = { model: "a/b", input: 1000, output: 1000, floor: 100, price: { input: 0.001, output: 0.002 } };

function atTime(time) {
  vi.setSystemTime(new Date(time));
  onTestFinished(() => vi.useRealTimers());
}

test("each of a named tenant's figures wins over the default, and 0 is a cap", () => {
  const settings = { dailyUsd: 5, dailyCaps: { acme: { usd: 0 }, lab: { tokens: 9 } } };
  const caps = ["acme", "lab", "constructor"].map((tenant) => dailyCapOf(settings, tenant));
  expect(caps).toEqual([{ usd: 0 }, { usd: 5, tokens: 9 }, { usd: 5 }]);
  expect(dailyCapOf({ dailyCaps: {} }, "acme")).toBeUndefined();
});

test.each([
  ["usd", { dailyUsd: 40 }, 40],
  ["tokens", { dailyTokens: 30_000 }, 30_000],
])(
  "twelve agents on three processes stay within a cap in %s, and use nearly all of it",
  async (unit, settings, cap) => {
    atTime("2030-05-01T12:00:00Z");
    const connect = fleetOnRedis(settings);
    const processes = [0, 1, 2].map(() => new DailySpend(connect()));
    const billed = { usd: 0, tokens: 0 };
    await Promise.all(
      Array.from({ length: 12 }, async (_, place) => {
        for (;;) {
          const { status, output, settle } = await processes[place % 3].reserve("acme", CALL);
          if (status === "refused") return;
          await new Promise(setImmediate);
          if (status === "wait") continue;
          const bill = { input: 500 + 40 * place, output: Math.min(output, 80 * place) };
          const usd = bill.input * CALL.price.input + bill.output * CALL.price.output;
          billed.usd += usd;
          billed.tokens += bill.input + bill.output;
          settle({ ...bill, usd });
        }
      }),
    );
    expect(billed[unit]).toBeLessThanOrEqual(cap);
    expect(billed[unit]).toBeGreaterThan(0.95 * cap);
    expect(await spendToday(connect(), "acme")).toMatchObject({
      usd: expect.closeTo(billed.usd),
      tokens: billed.tokens,
    });
    expect((await processes[0].reserve("another", CALL)).status).toBe("granted");
  },
);

test("a dead holder's reservation is waited for, then spent in full", async () => {
  const connect = fleetOnRedis({ dailyTokens: 3500 });
  const [dying, living] = [connect(), connect()];
  await new DailySpend(dying, 1500).reserve("acme", CALL);
  const spend = new DailySpend(living);
  expect(await spend.reserve("acme", CALL)).toEqual({ status: "wait" });
  dying.redis.disconnect();
  await expect.poll(() => spendToday(living, "acme")).toMatchObject({ usd: 3, tokens: 2000 });
  expect(await spend.reserve("acme", CALL)).toMatchObject({ status: "granted", output: 500 });
});

test.each([
  [{ input: 10, output: 5, usd: 0.02 }, 0.02, 15],
  [{ input: 10, output: 5, unpriced: true }, 3, 15],
  [{ uncertain: true }, 3, 2000],
  [{ free: true }, 0, 0],
])("the bill %j costs $%d and %i tokens, once", async (bill, usd, tokens) => {
  const store = fleetOnRedis({ dailyUsd: 10 })();
  const { settle } = await new DailySpend(store).reserve("acme", CALL);
  settle(bill);
  settle(bill);
  expect(await spendToday(store, "acme")).toMatchObject({ usd, tokens });
});

test("a refusal says until when, and the new day owes nothing for the last one's calls", async () => {
  atTime("2030-05-01T23:59:00Z");
  const store = fleetOnRedis({ dailyUsd: 4 })();
  const spend = new DailySpend(store);
  (await spend.reserve("acme", CALL)).settle({ usd: 3 });
  expect(await spend.reserve("acme", CALL)).toEqual({
    status: "refused",
    message: expect.stringMatching(/"acme".*\$4.*2030-05-02T00:00/),
    until: Date.parse("2030-05-02T00:00:00Z"),
  });
  const late = await spend.reserve("acme", { ...CALL, input: 100 });
  atTime("2030-05-02T00:00:00Z");
  late.settle({ usd: 1 });
  expect((await spendToday(store, "acme")).usd).toBe(0);
  expect(await spend.reserve("acme", CALL)).toMatchObject({ status: "granted", output: 1000 });
});

test("a call that no day's cap could hold is not told to wait for tomorrow", async () => {
  const refusal = await new DailySpend(fleetOnRedis({ dailyUsd: 0 })()).reserve("acme", CALL);
  expect(refusal).toEqual({ status: "refused", message: expect.stringContaining("raise the cap") });
});

test("with no cap, calls send Redis nothing, and are still counted", async () => {
  const store = fleetOnRedis()();
  await store.redis.ping();
  const sent = vi.spyOn(store.redis, "sendCommand");
  const spend = new DailySpend(store);
  for (const tenant of ["b", "a", "b"]) (await spend.reserve(tenant, CALL)).settle({ input: 7, output: 3, usd: 0.25 });
  expect(sent).not.toHaveBeenCalled();
  spend.flush();
  expect(sent).toHaveBeenCalledTimes(2);
  expect(await allSpendToday(store)).toMatchObject([
    { tenant: "a", usd: 0.25, tokens: 10, cap: undefined },
    { tenant: "b", usd: 0.5, tokens: 20 },
  ]);
});
