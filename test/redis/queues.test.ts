import { setTimeout as sleep } from "node:timers/promises";
import { AgentSession, openBackbone } from "@tutti/shared";
import { expect, onTestFinished, test } from "vitest";
import { RunActor } from "../../services/conductor/src/actor/run-actor.ts";
import { dataOf, explorers, job, roomFor } from "../faults/scenes.ts";
import { ownRedis } from "../support/redis-groups.ts";
import { startStack } from "../support/stack.ts";
import { team } from "../support/team.ts";

/** A run whose packages wait in their queue, since nobody serves it. */
async function queued(count, settings) {
  const stack = await startStack(team({}), { workers: 0, settings });
  const run = await stack.submit(job(explorers(count), { caps: roomFor(count) }));
  const backbone = await openBackbone("test", stack.settings);
  onTestFinished(backbone.close);
  await expect.poll(() => backbone.bus.unfinished("explorer")).toHaveLength(count);
  return { stack, run, backbone };
}

test("an outcome that a failover has lost does not hold back one that came with it", async () => {
  const { stack, run, backbone } = await queued(2);
  const [lost, kept] = await backbone.bus.jobs("explorer", await backbone.bus.unfinished("explorer"));
  const outcome = { kind: "stopped", reason: "turns", detail: "" };
  const session = new AgentSession(backbone, kept);
  await session.claim([]);
  await session.end(outcome);

  const actor = new RunActor(backbone);
  const deliver = ({ agent, number }) => actor.deliver(run.id, { type: "outcome", agent, assignment: number, outcome });
  await Promise.all([lost, kept].map(deliver));
  expect(await dataOf(stack, run, "package.stuck")).toMatchObject([{ package: kept.package.id }]);
});

test("a consumer does not hammer a Redis that is too full to give it a job", async () => {
  const { url, admin } = await ownRedis({ config: { appendonly: "no" } });
  const { backbone } = await queued(3, { redisUrl: url });
  const ends = [];
  const consumer = await backbone.bus.consume("explorer", 1, async ({ handBack }) => {
    await new Promise((end) => ends.push(end));
    return handBack(0);
  });
  await expect.poll(() => ends.length).toBe(1);
  await admin.config("SET", "maxmemory", 1);
  ends[0]();
  await sleep(1000);
  const refusals = Number(/total_error_replies:(\d+)/.exec(await admin.info("stats"))?.[1]);
  await admin.config("SET", "maxmemory", 0);
  await expect.poll(() => ends.length).toBe(2);
  const closed = consumer.close();
  ends[1]();
  await closed;
  expect(refusals).toBeLessThan(100);
});
