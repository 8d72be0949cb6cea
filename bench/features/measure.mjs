// Times each feature through its interfaces, at its usual size and at ten times that.
//
// A feature has its `usual` size and unit, and `ways(caller, size)`, which sets it up and gives what to time, by name.
// Each way throws unless its work was done. One that cannot be repeated is `{ once }`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { median, rounded } from "../figures.mjs";
import { startStack, TOKEN } from "../stack.mjs";
import { newCaller } from "./caller.mjs";
import { READING } from "./reading.mjs";
import { WORKING } from "./working.mjs";

export const FEATURES = { ...READING, ...WORKING };

const MOST_TRIES = 7;
const ENOUGH_MS = 250;

async function startMeteredStack(profile) {
  const settings = { TUTTI_OPS_PORT: "0", TUTTI_METRICS_TOKEN: TOKEN, TUTTI_ALLOWED_HOSTS: "127.0.0.1" };
  const stack = await startStack({ stream: false, profile, settings });
  const [, url] = /"url":"([^"]+)","metrics"/.exec(readFileSync(join(stack.folder, "conductor.log"), "utf8"));
  const metrics = async () => (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
  return { ...stack, metrics };
}

/** The longest time between two turns of the conductor's event loop since the last scrape. Idle, it is about 10 ms. */
const stallMs = async ({ metrics }) =>
  1000 * Number(/^nodejs_eventloop_lag_max_seconds (.+)/m.exec(await metrics())[1]);

async function time(stack, way, mostTries) {
  await stallMs(stack);
  const tries = [];
  const start = performance.now();
  do {
    const began = performance.now();
    await (way.once ?? way)();
    tries.push(performance.now() - began);
  } while (!way.once && tries.length < mostTries && performance.now() - start < ENOUGH_MS);
  return { ms: median(tries), stallMs: await stallMs(stack) };
}

export async function measureFeatures({ feature: chosen, quick, profile }) {
  const stack = await startMeteredStack(profile);
  let tenants = 0;
  async function timeAt({ ways }, size, mostTries) {
    const figures = {};
    for (const [name, way] of Object.entries(await ways(await newCaller(stack, `tenant${++tenants}`), size)))
      figures[name] = await time(stack, way, mostTries);
    return figures;
  }

  const table = {};
  for (const name of chosen) {
    const feature = FEATURES[name];
    const [usualSize, unit] = feature.usual;
    const tenth = Math.max(2, usualSize / 10);
    const size = quick ? tenth : usualSize;
    // A warm-up, which also loads what the services load on first use.
    if (!quick) await timeAt(feature, tenth, 1);
    const usual = await timeAt(feature, size, MOST_TRIES);
    const tenfold = await timeAt(feature, 10 * size, MOST_TRIES);
    for (const [way, { ms, stallMs }] of Object.entries(tenfold))
      table[`${name}: ${way}`] = {
        "Usual size": `${size} ${unit}`,
        ms: rounded(usual[way].ms),
        "At 10x, ms": rounded(ms),
        Ratio: rounded(ms / usual[way].ms),
        "Longest stall, ms": Math.round(stallMs),
      };
  }
  await stack.stop();
  return table;
}
