import { appendFileSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { loadSettings } from "@tutti/shared";
import { startLocalRedis } from "../support/redis.ts";
import { attemptAll } from "./attempts.ts";
import { openGround } from "./ground.ts";
import { lineOf, tableOf } from "./report.ts";
import { SUITE } from "./tasks/suite.ts";

const USAGE = "Usage: npm run eval -- [--local] [--only KIND_OR_TASK]... [--calls N] [--tokens N] [--seconds N]";

function optionsIn(args) {
  const cap = (usual) => ({ type: "string", default: `${usual}` });
  const choices = { local: { type: "boolean" }, only: { type: "string", multiple: true } };
  const options = { ...choices, calls: cap(60), tokens: cap(400_000), seconds: cap(600) };
  const { local, only, ...given } = parseArgs({ args, options }).values;
  for (const [name, value] of Object.entries(given)) {
    if (!/^[1-9]\d{0,7}$/.test(value)) throw new Error(`--${name} takes a whole number from 1.`);
  }
  const named = (name) => SUITE.filter(({ id }) => id === name || id.startsWith(`${name}-`));
  const unknown = only?.find((name) => named(name).length === 0);
  if (unknown !== undefined)
    throw new Error(`There is no task ${JSON.stringify(unknown)}. They are ${SUITE.map(({ id }) => id).join(", ")}.`);
  const caps = { modelCalls: Number(given.calls), tokens: Number(given.tokens), seconds: Number(given.seconds) };
  return { local, caps, tasks: only ? [...new Set(only.flatMap(named))] : SUITE };
}

/** Gives the exit code, which does not depend on how well the model did. */
export async function main(args, startLocalModel) {
  let options;
  try {
    options = optionsIn(args);
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    return 2;
  }
  const folder = mkdtempSync(join(tmpdir(), "tutti-eval-"));
  const stops = [];
  try {
    const local = options.local ? await startLocalModel(folder) : undefined;
    if (local) stops.unshift(local.stop);
    const settings = loadSettings({ env: { ...local?.limits, ...process.env, ...local?.address } });
    if (!settings.model) throw new Error("Set TUTTI_MODEL, or pass --local for a small model on this machine.");
    const redis = await startLocalRedis();
    stops.unshift(redis.stop);
    const ground = await openGround(settings, redis.url);
    stops.unshift(ground.close);
    await evaluate(ground, options, join(folder, "attempts.jsonl"));
    return 0;
  } catch (error) {
    console.error(error.message);
    return 1;
  } finally {
    for (const stop of stops) await stop();
  }
}

async function evaluate(ground, { tasks, caps }, file) {
  // Before anything is spent: without this, every fix would be judged wrong.
  const version = await ground.run({ "empty.txt": "" }, "node --version");
  if (!/^v\d/.test(version)) throw new Error(`The judges cannot run Node in the sandbox: ${version}`);

  const { model } = ground.workplace.backbone.settings;
  console.error(`${model}, with these caps for each attempt: ${JSON.stringify(caps)}\nAnswers are kept in ${file}\n`);
  const attempts = [];
  for await (const attempt of attemptAll(ground, tasks, caps)) {
    attempts.push(attempt);
    appendFileSync(file, `${JSON.stringify(attempt)}\n`);
    console.error(lineOf(attempt));
  }
  if (attempts.every(({ tokens }) => tokens === 0)) throw new Error("No call was answered, so nothing was measured.");
  console.log(`\n${tableOf(attempts)}`);
}
