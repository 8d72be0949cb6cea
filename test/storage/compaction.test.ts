import { expect, onTestFinished, test, vi } from "vitest";
import { RunStore } from "../../packages/shared/src/store/run-store.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { gate } from "../support/team.ts";
import { REQUESTS, readAll, script, storeOf, textOf } from "./scenes.ts";

function spyOnCompaction() {
  const { compact } = RunStore.prototype;
  const spy = vi.spyOn(RunStore.prototype, "compact");
  onTestFinished(() => spy.mockRestore());
  return { spy, compact };
}

test("a run is answered before it is compacted, and all of it reads the same during and after that", async () => {
  const stack = await startStack(script(), { conductors: 2 });
  const [store, other] = [await storeOf(stack), apiAt(stack.conductors[1].url)];
  const { spy, compact } = spyOnCompaction();
  const held = gate();
  onTestFinished(() => held.open());
  spy.mockImplementation(async function (...args) {
    await held.before()();
    return compact.apply(this, args);
  });
  const runs = [await stack.run(REQUESTS.built), await stack.run(REQUESTS.hidden)];
  const everything = (api) => Promise.all([...runs.map((run) => readAll(api, run)), textOf(api, "/v1/runs")]);
  const before = await everything(stack);
  expect(await store.keysOf(runs[0])).toContain("journal:lead");
  expect(before[0]["/patch"]).toMatch(/^200 diff --git/);
  expect(Object.values(before[0]).filter((text) => !text.startsWith("200 "))).toEqual([]);
  expect(before[1]["/plan"]).toMatch(/^403 /);

  held.open();
  expect(await everything(other)).toEqual(before);
  await Promise.all(runs.map(store.compacted));
  expect(await Promise.all(runs.map(store.keysOf))).toEqual([
    ["blobs", "state"],
    ["archive", "state"],
  ]);
  expect([await everything(stack), await everything(other)]).toEqual([before, before]);

  const log = await stack.events(runs[0]);
  const resumed = await textOf(other, `/v1/runs/${runs[0].id}/events`, {
    accept: "text/event-stream",
    "last-event-id": "4",
  });
  expect([...resumed.matchAll(/^data: (.*)/gm)].map(([, json]) => JSON.parse(json))).toEqual(log.slice(4));
});

test("late requests change nothing of a compacted run", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const submit = () => stack.http("POST", "/v1/runs?wait=50", REQUESTS.hidden, { "idempotency-key": "once" });
  const { body: run } = await submit();
  await store.compacted(run);
  const calls = stack.model.requests.length;

  expect((await submit()).body).toEqual(run);
  expect(await stack.cancel(run)).toEqual(run);
  expect((await stack.http("POST", `/v1/runs/${run.id}/messages`, { text: "Late." })).status).toBe(409);
  await expect.poll(() => store.keys("visits:*")).toEqual([]);
  expect([await store.keysOf(run), stack.model.requests.length]).toEqual([["archive", "state"], calls]);
});

test("a compaction that is cut off is made up for by another conductor", async () => {
  const stack = await startStack(script());
  const store = await storeOf(stack);
  const { spy } = spyOnCompaction();
  spy.mockRejectedValue(new Error("cut off"));
  const run = await stack.run(REQUESTS.hidden);
  await stack.conductors[0].stop();
  expect(spy).toHaveBeenCalled();
  spy.mockRestore();

  const { url } = await stack.add("conductor");
  await store.compacted(run);
  expect([await store.keysOf(run), await apiAt(url).get(run)]).toEqual([["archive", "state"], run]);
});
