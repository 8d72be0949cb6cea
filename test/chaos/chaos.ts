import { setMaxListeners } from "node:events";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { dice } from "../../services/conductor/src/run/testing/dice.ts";
import { startLocalRedis } from "../support/redis.ts";
import { openRedisRelay } from "../support/redis-relay.ts";
import { Caller } from "./caller.ts";
import { inflict, planFaults } from "./faults.ts";
import { namesOf, Service } from "./fleet.ts";
import { judge } from "./oracle/judge.ts";
import { planRuns } from "./scenes.ts";
import { onStall } from "./stalls.mjs";
import { leftOvers, readHistory, WHOLE_HISTORY } from "./store-records.ts";
import { inLanes, untilNone } from "./waiting.ts";
import { startWitnesses } from "./witnesses.ts";

const NAMES = namesOf({ conductor: 2, worker: 3, verifier: 2 });
const TENANTS = ["north", "south"];
/** Of every hundred runs. */
const SHARES = {
  builders: 20,
  team: 20,
  batches: 8,
  question: 12,
  cancel: 12,
  callCap: 3,
  tokenCap: 3,
  dollarCap: 3,
  answer: 19,
};
const FLEET_CALLS = 10;
/** On a slow machine the next fault waits, or the last runs would all be left for the calm after the last fault. */
const MOST_BEHIND = 50;
const SLOWEST_REPLY_MS = 400;
/** With no fault under way: more than the 30 s between a run's visits, which are the last resort. */
const PATIENCE_MS = 45_000;

/** Gives `figures`, `violations` by their kind, and the folder of `evidence` if there are any. */
export async function runChaos({ runs: runCount, faults: faultCount, seed, say = () => {} }) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "tutti-chaos-")));
  const plan = planFaults(dice(seed), faultCount, NAMES);
  const runs = planRuns(dice(seed + 1), runCount, SHARES, TENANTS);
  const delays = dice(seed + 2);
  let think = () => sleep(delays.below(SLOWEST_REPLY_MS));

  setMaxListeners(30, process);
  const witnesses = await startWitnesses(folder, (call) => think(call));
  const redis = await startLocalRedis({ config: WHOLE_HISTORY });
  const client = new Redis(redis.url, { lazyConnect: true });
  const targets = { redis: { redis } };
  for (const name of NAMES) {
    const relay = await openRedisRelay(redis.url);
    const env = { ...witnesses.env, TUTTI_REDIS_URL: relay.url, TUTTI_FLEET_MODEL_CALLS: `${FLEET_CALLS}` };
    targets[name] = { relay, service: new Service(name, folder, env) };
  }
  const services = NAMES.map((name) => targets[name].service);
  const conductors = services.filter(({ kind }) => kind === "conductor");
  const ownStalls = [];
  const stopWatching = onStall((stall) => ownStalls.push(stall));
  const gaveUp = new AbortController();
  setMaxListeners(0, gaveUp.signal);

  let records;
  try {
    await Promise.all(services.map((service) => service.start()));
    const caller = new Caller(conductors, gaveUp.signal);
    for (const tenant of TENANTS) await caller.addTenant(tenant);

    // Each fault strikes a fleet that has just been given its share of the runs.
    const began = Date.now();
    const playing = new Set();
    let started = 0;
    const startUpTo = (count) => {
      for (const run of runs.slice(started, count)) {
        playing.add(run);
        caller
          .play(run)
          .catch((error) => Object.assign(run, { error: error.message }))
          .finally(() => playing.delete(run));
      }
      started = count;
    };
    const faults = await inflict(plan, targets, async (place) => {
      await untilNone(() => [...playing].slice(MOST_BEHIND), PATIENCE_MS);
      if (place % 20 === 0) say(`${place} faults, ${started - playing.size} runs ended, ${playing.size} under way`);
      startUpTo(Math.ceil(((place + 1) * runCount) / faultCount));
    });
    startUpTo(runCount);
    for (let left = Infinity; playing.size > 0 && playing.size < left; ) {
      left = playing.size;
      await untilNone(() => [...playing], PATIENCE_MS);
    }
    const seconds = Math.round((Date.now() - began) / 1000);
    gaveUp.abort(new Error("Its reader gave up."));

    const auditor = caller.until(AbortSignal.timeout(10 * PATIENCE_MS));
    await inLanes(8, runs, async (run) => {
      // A late repeat of the request must start nothing.
      await auditor.submit(run).catch((error) => Object.assign(run, { error: error.message }));
      await auditor.readBack(run);
    });
    const listed = (await Promise.all(TENANTS.map((tenant) => auditor.listed(tenant)))).flat();
    const calls = [...witnesses.calls];
    const history = await readHistory(client);
    const freeSlots = await countFreeSlots(auditor, (hold) => {
      think = hold;
    });

    const stalled = (target, stalls) => stalls.map(({ from, until }) => ({ kind: "stall", target, from, until }));
    records = {
      seed,
      seconds,
      runs,
      listed,
      calls,
      commands: witnesses.commands,
      history,
      faults,
      // This process holds the relays, so while it stalls every service is cut off.
      stalls: services.flatMap(({ name, stalls }) => stalled(name, [...stalls, ...ownStalls])),
      slots: { limit: FLEET_CALLS, free: freeSlots },
      leftOvers: await untilNone(() => leftOvers(client), PATIENCE_MS),
      errors: [...services.flatMap(({ crashes }) => crashes), ...witnesses.complaints(), ...caller.failures],
    };
  } finally {
    gaveUp.abort();
    stopWatching();
    client.disconnect();
    await Promise.all(services.map((service) => service.stop("SIGKILL")));
    for (const name of NAMES) targets[name].relay.close();
    await Promise.all([witnesses.close(), redis.stop()]);
  }

  const verdict = judge(records);
  if (Object.values(verdict.violations).flat().length === 0) {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    return verdict;
  }
  await writeFile(join(folder, "records.json"), JSON.stringify(records));
  return { ...verdict, evidence: folder };
}

/** Asks for as many calls as the fleet allows, and has the model hold each until all are there. */
async function countFreeSlots(caller, setThinking) {
  let held = 0;
  const counted = untilNone(() => (held < FLEET_CALLS ? ["more"] : []), PATIENCE_MS).then(() => held);
  setThinking(() => {
    held++;
    return counted;
  });
  const probes = Array.from({ length: FLEET_CALLS }, (_, n) => ({
    number: n,
    scene: "answer",
    tenant: "default",
    ids: [],
  }));
  await Promise.all(probes.map((run) => caller.submit(run)));
  return counted;
}
