import { parseArgs } from "node:util";
import { runChaos } from "./chaos.ts";
import { runSoak } from "./soak.ts";

const USAGE = "Usage: npm run chaos -- [--runs N] [--faults N] [--seed N] [--soak]";
const MOST_SHOWN = 10;

function optionsIn(args) {
  const text = { type: "string" };
  const options = { runs: text, faults: text, seed: text, soak: { type: "boolean" } };
  const { soak, ...given } = parseArgs({ args, options }).values;
  if (soak && given.faults) throw new Error("A soak has no faults.");
  const numbers = Object.entries(given).map(([name, value]) => {
    const least = name === "runs" ? 1 : 0;
    if (!/^\d{1,9}$/.test(value) || Number(value) < least)
      throw new Error(`--${name} takes a whole number from ${least}.`);
    return [name, Number(value)];
  });
  return { soak, runs: soak ? 50_000 : 1000, faults: 200, seed: 1, ...Object.fromEntries(numbers) };
}

/** Gives the exit code. */
export async function main(args) {
  let options;
  try {
    options = optionsIn(args);
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return 2;
  }
  const { figures, violations, evidence } = await (options.soak ? runSoak : runChaos)({ ...options, say: console.log });
  console.log();
  for (const [name, value] of Object.entries(figures)) console.log(`${name}: ${value}`);
  console.log();
  for (const [name, found] of Object.entries(violations)) {
    console.log(`${name}: ${found.length}`);
    for (const line of found.slice(0, MOST_SHOWN)) console.log(`  ${line}`);
  }
  if (evidence) console.log(`\nThe logs and records are in ${evidence}`);
  return evidence ? 1 : 0;
}
