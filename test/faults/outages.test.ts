import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startLocalRedis } from "../support/redis.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { gate, never, read, report, team } from "../support/team.ts";
import { startRedisRelay } from "./redis-relay.ts";
import { asked, explorers, job, logged, reviewed, solo, task, turnsOf } from "./scenes.ts";

async function ownRedis() {
  const redis = await startLocalRedis();
  onTestFinished(() => redis.stop());
  return redis;
}

const isReady = ({ http }) => expect.poll(async () => (await http("GET", "/readyz")).status).toBe(200);

test("a Redis restart in the middle of a run repeats no model call", async () => {
  const redis = await ownRedis();
  const held = gate();
  const settings = { redisUrl: redis.url, fleetModelCalls: 3 };
  const stack = await startStack(team({ worker: [read(), held.before(read("b.txt")), report()] }), { settings });
  const started = await stack.submit(job(explorers(3), { policy: reviewed }));
  await asked(stack, "worker", 6);
  const restarted = redis.restart();
  held.open();
  await restarted;
  await isReady(stack);

  const run = await stack.settled(started);
  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 11 } });
  expect(stack.model.requests).toHaveLength(11);
  expect(await stack.events(run, "tool.finished")).toHaveLength(6);
  expect(await stack.events(run, "agent.recovered")).toEqual([]);
});

test("a conductor that loses Redis while it sets up its routes waits, however long that takes", async () => {
  const relay = await startRedisRelay();
  const stack = await startStack(team(), { conductors: 0, workers: 0, verifiers: 0 });
  const subscribing = relay.hold(/:revoked/);
  const starting = stack.add("conductor", { redisUrl: relay.url });
  await subscribing;
  const heal = relay.cut();
  // Left to itself, Fastify gives up after 10 s.
  await Promise.race([starting, sleep(10_500)]);
  heal();
  expect((await apiAt((await starting).url).run({ task })).status).toBe("completed");
});

test("a cancel just after a Redis restart still reaches the model call", async () => {
  const redis = await ownRedis();
  const stack = await startStack(never, { settings: { redisUrl: redis.url } });
  const run = await stack.submit(solo());
  await asked(stack, "a");
  await redis.restart();
  await isReady(stack);
  await stack.cancel(run);
  await expect.poll(() => stack.model.inFlight).toBe(0);
});

test("a run goes on though its conductor died before queueing its first job", async () => {
  const relay = await startRedisRelay();
  const stack = await startStack(team(), { conductors: 0, processes: ["conductor"] });
  const doomed = await stack.add("conductor", { redisUrl: relay.url });
  const queueing = relay.hold(/main\.lead\}:id/);
  const submitted = apiAt(doomed.url).submit({ task });
  await queueing;
  await Promise.all([expect(submitted).rejects.toThrow(), doomed.signal("SIGKILL")]);
  expect(stack.model.requests).toEqual([]);

  const api = apiAt((await stack.add("conductor")).url);
  const { runs } = (await api.http("GET", "/v1/runs")).body;
  expect(await api.settled(runs[0])).toMatchObject({ status: "completed", usage: { modelCalls: 1 } });
});

test("a step whose reply is lost on the way from Redis still sends its jobs", async () => {
  const relay = await startRedisRelay();
  const held = gate();
  const stack = await startStack(team({ a: [read(), held.before(report())] }), { conductors: 0 });
  const api = apiAt((await stack.add("conductor", { redisUrl: relay.url })).url);
  const run = await api.submit(solo());
  // The run's first visit, which would send them too, is then past.
  await relay.hold(/zadd\r\n\$\d+\r\n\S+:visits:main\r\n\$\d+\r\n\d/).then((release) => release());
  const lost = relay.loseReply(/package\.accepted/);
  held.open();
  await lost;
  await asked(stack, "lead");
  expect(await api.settled(run)).toMatchObject({ status: "completed", usage: { modelCalls: 3 } });
});

test("an agent's write whose reply is lost on the way from Redis is stored once", async () => {
  const relay = await startRedisRelay();
  const stack = await startStack(team(), { workers: 0 });
  await stack.add("worker", { redisUrl: relay.url });
  const lost = relay.loseReply(/tool\.finished/);
  const run = await stack.run(solo());
  await lost;
  expect(run).toMatchObject({ status: "completed", usage: { modelCalls: 3 } });
  expect(await stack.events(run, "tool.finished")).toHaveLength(1);
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
});

test("B09 a claim that arrives after the takeover is refused, and costs the new holder nothing", async () => {
  const relay = await startRedisRelay();
  const held = gate();
  const stack = await startStack(team({ a: [held.before(read()), report()] }), { workers: 0, processes: ["worker"] });
  const late = await stack.add("worker", { redisUrl: relay.url });
  const claiming = relay.hold(/agent\.recovered/);
  const run = await stack.submit(solo());
  await claiming;
  const heal = relay.cut();
  await stack.add("worker");
  await asked(stack, "a");

  heal();
  await logged(late, "assignment was cancelled or taken over");
  held.open();
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
  expect(await stack.events(run, "agent.recovered")).toEqual([]);
});
