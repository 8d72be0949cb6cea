import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { ownRedis } from "../support/redis-groups.ts";
import { apiAt, startStack } from "../support/stack.ts";
import { answer, explorer, gate, read, report, team, verdict } from "../support/team.ts";
import { startRedisRelay } from "./redis-relay.ts";
import { asked, dataOf, firstThen, job, logged, reviewed, solo, turnsOf } from "./scenes.ts";

const SERVICES = [
  ["conductor", "lead", answer()],
  ["worker", "worker", report()],
  ["verifier", "verifier", verdict()],
];
const FAULTS = {
  "kill -9": async (service) => void (await service.signal("SIGKILL")),
  "a freeze": async (service) => {
    await service.signal("SIGSTOP");
    return () => service.signal("SIGCONT");
  },
  "a network cut": async (_service, relay) => relay.cut(),
};

/** Each agent hands in at once, except the one that the task names, which takes these turns. */
function heldUp(turnsBefore) {
  const teams = SERVICES.map(([, role, last]) => [role, team({ [role]: turnsBefore(last) })]);
  const plain = team({ worker: [report()] });
  return (request) =>
    (request.text.includes(`Hold the ${request.role}.`) ? new Map(teams).get(request.role) : plain)(request);
}
const holding = (role, more = "") =>
  job([explorer("a", { role: "specialist" })], { task: `Hold the ${role}. ${more}`, policy: reviewed });

// One process of each service is struck at the same moment, so that the wait for their locks is shared.
async function strikeAll(strike) {
  const relay = await startRedisRelay();
  const stale = gate();
  const script = heldUp((last) => [read(), firstThen(stale.before(read("src/c.ts")), read("b.txt")), last]);
  const stack = await startStack(script, { processes: true, conductors: 0, workers: 0, verifiers: 0 });
  const first = await Promise.all(SERVICES.map(([kind]) => stack.add(kind, { redisUrl: relay.url })));
  const runs = await Promise.all(SERVICES.map(([, role]) => apiAt(first[0].url).submit(holding(role))));
  await expect.poll(() => stack.model.requests.filter(({ turn }) => turn === 2)).toHaveLength(3);
  const second = await Promise.all(SERVICES.map(([kind]) => stack.add(kind)));
  const mend = await Promise.all(first.map((service) => strike(service, relay)));
  return { stack, stale, runs, first, second, mend, api: apiAt(second[0].url) };
}

describe.each(Object.entries(FAULTS))("%s of a conductor, a worker and a verifier", (_name, strike) => {
  test("costs each only its call in flight, and those that come back take work again", async () => {
    const { stack, stale, runs, first, second, mend, api } = await strikeAll(strike);
    for (const run of runs) {
      expect((await api.settled(run)).status).toBe("completed");
      expect(await api.events(run, "agent.recovered")).toHaveLength(1);
    }
    const calls = stack.model.requests.length;
    // Each run makes three calls, and the agent that is struck two more and one again.
    expect(calls).toBe(18);
    if (!mend[0]) return;

    stale.open();
    await Promise.all(mend.map((each) => each()));
    await Promise.all(first.map((service) => logged(service, "assignment was cancelled or taken over")));
    await Promise.all(second.map((service) => service.signal("SIGTERM")));
    for (const run of runs)
      expect((await dataOf(apiAt(first[0].url), run, "tool.finished")).map(({ target }) => target)).toEqual([
        "a.txt",
        "b.txt",
      ]);
    expect((await apiAt(first[0].url).run(holding("nobody"))).status).toBe("completed");
    expect(stack.model.requests).toHaveLength(calls + 3);
  });
});

test("a lone worker that is cut off for longer than its lock reconnects, and repeats nothing", async () => {
  const relay = await startRedisRelay();
  const held = gate();
  const stack = await startStack(team({ a: [read(), held.before(report())] }), { workers: 0, processes: ["worker"] });
  const worker = await stack.add("worker", { redisUrl: relay.url });
  const run = await stack.submit(solo());
  await asked(stack, "a", 2);
  const heal = relay.cut();
  held.open();
  await logged(worker, "Redis is out of reach; retrying");
  heal();
  expect((await stack.settled(run)).status).toBe("completed");
  expect(turnsOf(stack, "a")).toEqual([1, 2]);
});

test("an outage of Redis that outlasts every lock takes no agent from its process", async () => {
  const redis = await ownRedis();
  const [during, after] = [gate(), gate()];
  const script = heldUp((last) => [
    (request) => (request.text.includes("Early") ? during : after).before(read())(),
    last,
  ]);
  const stack = await startStack(script, {
    settings: { redisUrl: redis.url },
    conductors: 2,
    workers: 3,
    verifiers: 2,
  });
  const requests = SERVICES.flatMap(([, role]) =>
    ["Early", "Early", "Late", "Late"].map((when) => holding(role, when)),
  );
  const runs = await Promise.all(requests.map(stack.submit));
  await expect.poll(() => [stack.model.requests.length, stack.model.inFlight]).toEqual([24, 12]);

  await redis.restart(async () => {
    during.open();
    await sleep(3200);
  });
  // Long enough for lapsed locks to have been noticed.
  await sleep(3500);
  after.open();
  for (const run of runs) {
    expect((await stack.settled(run)).status).toBe("completed");
    expect(await stack.events(run, "agent.recovered")).toEqual([]);
  }
  expect(stack.model.requests).toHaveLength(48);
});
