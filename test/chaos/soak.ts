import { setMaxListeners } from "node:events";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { dice } from "../../services/conductor/src/run/testing/dice.ts";
import { startLocalRedis } from "../support/redis.ts";
import { Caller } from "./caller.ts";
import { namesOf, Service } from "./fleet.ts";
import { growthIn } from "./oracle/growth.ts";
import { planRuns, SCENES } from "./scenes.ts";
import { leftOvers, otherKeys } from "./store-records.ts";
import { inLanes, untilNone } from "./waiting.ts";
import { startWitnesses } from "./witnesses.ts";

const NAMES = namesOf({ conductor: 1, worker: 1, verifier: 1 });
const TENANTS = ["north", "south"];
/** Of every thousand runs. The large files are enough to fill the cache of file contents in the first third. */
const SHARES = { builders: 2, team: 12, batches: 1, question: 4, cancel: 4, callCap: 1, largeFile: 6, answer: 970 };
const SAMPLES = 20;
const LANES = 32;
/** Of the one-call runs, one in so many has a reader. The others wait in their request. */
const READ_ONE_IN = 20;
const PATIENCE_MS = 45_000;

const megabytes = (bytes) => (bytes / 2 ** 20).toFixed(1);

/** Many runs and no faults. Gives the same as `runChaos`. */
export async function runSoak({ runs: runCount, seed, say = () => {} }) {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "tutti-soak-")));
  const runs = planRuns(dice(seed), runCount, SHARES, TENANTS);
  const witnesses = await startWitnesses(folder, () => {});
  const redis = await startLocalRedis({ config: { appendonly: "no" } });
  const client = new Redis(redis.url);
  const env = { ...witnesses.env, TUTTI_REDIS_URL: redis.url, TUTTI_FLEET_MODEL_CALLS: `${LANES}` };
  const services = NAMES.map((name) => new Service(name, folder, env));
  const began = Date.now();
  const [samples, wrong] = [[], []];
  let left = [];

  try {
    await Promise.all(services.map((service) => service.start()));
    const signal = new AbortController().signal;
    setMaxListeners(0, signal);
    const caller = new Caller(services.slice(0, 1), signal);
    for (const tenant of TENANTS) await caller.addTenant(tenant);
    const each = Math.ceil(runCount / SAMPLES);
    for (let done = 0; runs.length > 0; ) {
      const some = runs.splice(0, each);
      await inLanes(LANES, some, async (run) => {
        const status = await statusOf(caller, run);
        if (status !== SCENES[run.scene].status) wrong.push(`run ${run.number} (${run.scene}) is ${status}`);
      });
      done += some.length;
      witnesses.calls.length = 0;
      left = await untilNone(() => leftOvers(client), PATIENCE_MS);
      samples.push(await takeSample(services, client));
      say(`${done} runs. ${describe(samples.at(-1))}`);
    }
  } finally {
    client.disconnect();
    await Promise.all(services.map((service) => service.stop("SIGKILL")));
    await Promise.all([witnesses.close(), redis.stop()]);
  }

  const violations = {
    "measures that grew": growthIn(samples),
    "keys left over": left,
    "wrong results": wrong,
    "crashes and bad requests": [...services.flatMap(({ crashes }) => crashes), ...witnesses.complaints()],
  };
  const figures = { seed, runs: runCount, seconds: Math.round((Date.now() - began) / 1000) };
  if (Object.values(violations).flat().length > 0) return { figures, violations, evidence: folder };
  await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  return { figures, violations };
}

async function statusOf(caller, run) {
  if (run.scene === "answer" && run.number % READ_ONE_IN !== 0)
    return (await caller.submit({ ...run, ids: [] }, "?wait=600")).status;
  await caller.play(run);
  return run.heard.at(-1).data.status;
}

async function takeSample(services, client) {
  const sample = {};
  for (const service of services) {
    const { heapUsed, external, rss } = await service.memory();
    const { kind } = service;
    Object.assign(sample, { [`${kind} heap`]: heapUsed, [`${kind} buffers`]: external, [`${kind} rss`]: rss });
  }
  const keys = await otherKeys(client);
  return {
    ...sample,
    "redis keys": keys.length,
    "redis bytes": keys.reduce((total, { bytes }) => total + bytes, 0),
    "redis channels": (await client.pubsub("CHANNELS")).length,
  };
}

function describe(sample) {
  const services = ["conductor", "worker", "verifier"].map(
    (kind) => `${kind} ${["heap", "buffers", "rss"].map((what) => megabytes(sample[`${kind} ${what}`])).join("/")}`,
  );
  const redis = `${sample["redis keys"]} other keys of ${sample["redis bytes"]} bytes, ${sample["redis channels"]} channels`;
  return `Heap/buffers/RSS in MB: ${services.join(", ")}. Redis: ${redis}.`;
}
