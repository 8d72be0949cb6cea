import { expect, test } from "vitest";
import { asked, explorers, job, reviewed, roomFor } from "../faults/scenes.ts";
import { startCluster } from "../support/redis-groups.ts";
import { startStack } from "../support/stack.ts";
import { gate, never, read, report, team } from "../support/team.ts";
import { connectTo, restrict, workOut } from "./workout.ts";

test("everything works on three nodes, with the permissions in the manual", async () => {
  const { url, masters } = await startCluster();
  await expect(connectTo(masters[0].url)).rejects.toThrow("redis+cluster://");
  await masters[2].admin.config("SET", "maxmemory-policy", "allkeys-lru");
  await expect(connectTo(`redis+cluster://${masters[0].host}`)).rejects.toThrow(`${masters[2].host} evicts keys`);
  await masters[2].admin.config("SET", "maxmemory-policy", "noeviction");

  for (const master of masters) await restrict(master, "cluster-password", { cluster: true });
  await expect(connectTo(url)).rejects.toThrow("NOAUTH");
  for (const { admin } of masters) await Promise.all([admin.acl("LOG", "RESET"), admin.config("RESETSTAT")]);
  await workOut(url.replace("://", "://tutti:cluster-password@"));
  for (const { admin } of masters) {
    expect(await admin.keys("tutti:run:*")).not.toEqual([]);
    expect(await admin.acl("LOG")).toEqual([]);
    expect(await admin.info("errorstats")).not.toMatch(/CROSSSLOT|errorstat_ERR/);
  }
});

test("runs in flight outlive the death of a master, and repeat no call", async () => {
  const { url, masters } = await startCluster({ replicated: 1 });
  const held = gate();
  const script = team({ worker: [read(), held.before(read("b.txt")), report()] });
  const stack = await startStack(script, { settings: { redisUrl: url }, workers: 2 });
  const request = job(explorers(2), { policy: reviewed, caps: roomFor(2) });
  const runs = await Promise.all(Array.from({ length: 12 }, () => stack.submit(request)));
  await asked(stack, "worker", 48);
  await masters[0].replicated();
  await masters[0].stop();
  held.open();

  for (const run of runs) expect((await stack.settled(run)).status).toBe("completed");
  expect(stack.model.requests).toHaveLength(12 * 8);
  stack.model.setScript(never);
  const endless = await stack.submit(request);
  await asked(stack, "worker", 74);
  await stack.cancel(endless);
  await expect.poll(() => stack.model.inFlight).toBe(0);
});
