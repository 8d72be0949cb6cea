import { expect, test } from "vitest";
import { asked, dataOf, explorers, job, reviewed, roomFor, solo, turnsOf } from "../faults/scenes.ts";
import { ownRedis, startSentinels } from "../support/redis-groups.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, explorer, gate, read, report, requestsOf, team } from "../support/team.ts";
import { connectTo } from "./workout.ts";

const isReady = ({ http }) => expect.poll(async () => (await http("GET", "/readyz")).status).toBe(200);

test("runs in flight outlive a Sentinel failover, and repeat no call", async () => {
  const { url, master, sentinels } = await startSentinels({ password: "server-side", sentinelPassword: "watch+ers" });
  await expect(connectTo(url.split("?")[0])).rejects.toThrow("?sentinelPassword=");
  await expect(connectTo(`redis://:watch+ers@${sentinels[0].host}`)).rejects.toThrow("is a sentinel");
  const held = gate();
  const script = team({ worker: [read(), held.before(read("b.txt")), report()] });
  const stack = await startStack(script, { settings: { redisUrl: url }, workers: 2 });
  const request = job(explorers(2), { policy: reviewed, caps: roomFor(2) });
  const runs = await Promise.all(Array.from({ length: 4 }, () => stack.submit(request)));
  await asked(stack, "worker", 16);
  await master.replicated();
  await master.stop();
  held.open();

  await asked(stack, "verifier", 4);
  for (const run of runs) expect((await stack.settled(run)).status).toBe("completed");
  expect(stack.model.requests).toHaveLength(4 * 8);
});

test("a failover to a replica that lagged leaves every run to end, once", async () => {
  const { url, master, replica } = await startSentinels({ password: "server-side", sentinelPassword: "watchers" });
  const held = gate();
  // The runs are at different stages when the master dies.
  const paced = (reply) => () => ({ ...reply, delayMs: (stack.model.requests.length * 37) % 200 });
  const script = team({ worker: [held.before(read()), paced(read("b.txt")), paced(report())], lead: paced(answer()) });
  const stack = await startStack(script, { settings: { redisUrl: url }, conductors: 2, workers: 2 });
  const request = job(explorers(2), { policy: reviewed, caps: roomFor(2) });
  const runs = await Promise.all(Array.from({ length: 10 }, () => stack.submit(request)));
  await asked(stack, "worker", 20);
  await master.replicated();
  await replica.admin.config("SET", "masterauth", "no-longer-right");
  await master.admin.client("KILL", "TYPE", "replica");
  held.open();
  await asked(stack, "lead", 3);
  await master.stop();

  await expect.poll(() => replica.admin.info("replication")).toContain("role:master");
  await expect.poll(() => requestsOf(stack, "worker").filter(({ turn }) => turn === 1)).toHaveLength(40);
  for (const run of runs) {
    expect((await stack.settled(run)).status).toBe("completed");
    expect(await stack.events(run, "run.finished")).toHaveLength(1);
    expect(await stack.events(run, "tool.finished")).toHaveLength(4);
  }
});

test("an agent whose last steps were lost does them again, and its journal has no hole", async () => {
  const redis = await ownRedis();
  const [before, after] = [gate(), gate()];
  const a = [before.before(read()), after.before(read("b.txt")), report()];
  const stack = await startStack(team({ a }), { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a");
  const rewind = await redis.mark();
  before.open();
  await asked(stack, "a", 2);
  await rewind();
  after.open();

  await asked(stack, "lead");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2, 1, 2, 3]);
  expect((await dataOf(stack, run, "tool.finished")).map(({ target }) => target)).toEqual(["a.txt", "b.txt"]);
});

test("a run whose last steps were lost goes on from the store, not from what its conductor remembers", async () => {
  const redis = await ownRedis();
  const [reporting, answering] = [gate(), gate()];
  const script = team({ a: [read(), reporting.before(report())], lead: [answering.before(answer())] });
  const stack = await startStack(script, { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a", 2);
  const rewind = await redis.mark();
  reporting.open();
  await asked(stack, "lead");
  await rewind();
  answering.open();

  await asked(stack, "lead", 2);
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2, 2]);
  expect(await stack.events(run, "package.accepted")).toHaveLength(1);
});

test("a run whose end was lost ends again", async () => {
  const redis = await ownRedis();
  const held = gate();
  const stack = await startStack(team({ lead: [held.before(answer())] }), { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "lead");
  const rewind = await redis.mark();
  held.open();
  await stack.settled(run);
  await rewind();

  await asked(stack, "lead", 2);
  expect((await stack.settled(run)).status).toBe("completed");
  expect(await stack.events(run, "run.finished")).toHaveLength(1);
});

test("a run goes on though an outcome was lost and its job's acknowledgement was not", async () => {
  const redis = await ownRedis();
  const held = gate();
  const stack = await startStack(team({ a: [read(), held.before(report())] }), { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a", 2);
  // No conductor sees the break, and the next visit is far off.
  await stack.conductors[0].stop();
  await redis.admin.zadd(`${stack.settings.redisPrefix}:visits:${stack.settings.stack}`, Date.now() + 1e6, run.id);
  await redis.admin.del(await redis.admin.keys("*.explorer}:*"));
  const rewind = await redis.mark();
  held.open();
  await expect.poll(() => redis.admin.xlen(`${stack.settings.redisPrefix}:mailbox:${stack.settings.stack}`)).toBe(1);
  await rewind();

  const { url } = await stack.add("conductor");
  await asked(stack, "lead");
  expect((await apiAt(url).settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2, 2]);
});

// On a cluster these are on other nodes than the run, and can be lost without it.
test("a run goes on though both its job and its next visit were lost", async () => {
  const redis = await ownRedis();
  const stack = await startStack(team(), { settings: { redisUrl: redis.url }, workers: 0 });
  const run = await stack.submit(solo());
  const lost = [...(await redis.admin.keys("*.explorer}:*")), ...(await redis.admin.keys("*:visits:*"))];
  expect(lost.filter((key) => /:wait$|:visits:/.test(key))).toHaveLength(2);
  await redis.admin.del(lost);
  await redis.restart();
  await stack.add("worker");
  await isReady(stack);
  await asked(stack, "lead");
  expect((await stack.settled(run)).status).toBe("completed");
  expect(requestsOf(stack, "a")).toHaveLength(2);
});

test("a master that is made a replica is left for the one that its address now leads to", async () => {
  const [redis, other] = [await ownRedis(), await ownRedis({ password: "copies-nothing" })];
  const held = gate();
  const stack = await startStack(team({ a: [held.before(read()), report()] }), { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a");
  await redis.admin.replicaof("127.0.0.1", other.port);
  held.open();
  await expect.poll(() => redis.admin.info("errorstats")).toMatch(/READONLY:count=\d\d/);
  await redis.admin.replicaof("NO", "ONE");
  await asked(stack, "lead");
  await isReady(stack);
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
});

test("a run that has lost its conductor, its job and its visits goes on once anyone looks at it", async () => {
  const { url, admin } = await ownRedis();
  const stack = await startStack(team(), { settings: { redisUrl: url }, workers: 0, verifiers: 0 });
  const run = await stack.submit(job([explorer("a", { role: "builder", writes: ["a.txt"] })]));
  await stack.conductors[0].stop();
  await admin.del([...(await admin.keys("*:queue:*")), ...(await admin.keys("*:visits:*"))]);

  const [conductor] = await Promise.all([stack.add("conductor"), stack.add("worker")]);
  await apiAt(conductor.url).get(run);
  // Brings the visit forward, if there is one.
  const { redisPrefix, stack: name } = stack.settings;
  await expect.poll(() => admin.zadd(`${redisPrefix}:visits:${name}`, "XX", "CH", 0, run.id)).toBe(1);
  await asked(stack, "a");
});
