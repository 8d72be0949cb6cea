// `npm run try:local`: runs three small tasks against a real model on this machine. See docs/local-model.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build, root } from "../setup/commands.mjs";
import { ensurePackages } from "../setup/packages.mjs";
import { ensurePrograms, PROGRAMS } from "../setup/programs.mjs";
import { brokenPromises, usageOf } from "./judge.mjs";
import { startLocalModel } from "./local.mjs";

const project = ["--dir", join(root, "examples/demo/project")];
const TRIALS = [
  {
    name: "A direct question",
    args: ["--no-workspace", "What is the capital of France?"],
    caps: { modelCalls: 4, tokens: 30_000, agents: 2, seconds: 300 },
  },
  {
    name: "A question about a project",
    args: [...project, "Which files does this project have, and what does each one do?"],
    caps: { modelCalls: 8, tokens: 50_000, agents: 2, seconds: 400 },
  },
  {
    name: "A given plan, verified at V2",
    args: [
      ...project,
      "--plan",
      join(root, "scripts/trial/plan.yaml"),
      "--verification",
      "V2",
      "What is this project for?",
    ],
    caps: { modelCalls: 12, tokens: 70_000, agents: 2, seconds: 600 },
  },
];
const START_AND_STOP_SECONDS = 60;

/** Resolves to the run as the command printed it, or to nothing if it printed none in time. */
async function tutti(args, { env, folder }, seconds) {
  const child = spawn(process.execPath, [join(root, "bin/tutti.js"), ...args, "--json"], {
    cwd: folder,
    env,
    stdio: ["ignore", "pipe", "inherit"],
    timeout: (seconds + START_AND_STOP_SECONDS) * 1000,
    killSignal: "SIGKILL",
  });
  // Its services and its Redis go with it.
  process.once("exit", () => child.kill("SIGKILL"));
  const [output] = await Promise.all([text(child.stdout), once(child, "exit")]);
  return output ? JSON.parse(output) : undefined;
}

async function runToEnd({ args, caps }, setting) {
  const capFlags = Object.entries(caps).flatMap(([name, value]) => ["--cap", `${name}=${value}`]);
  let run = await tutti(["run", ...args, ...capFlags], setting, caps.seconds);
  for (let replies = 0; run?.waiting && replies < caps.modelCalls; replies++) {
    run = await tutti(["reply", run.id, "Use your own judgement."], setting, caps.seconds);
  }
  return run;
}

/** What a model wrote is printed as JSON, so that it stays text in a terminal. */
function report(run, calls, caps) {
  const { status, result, error } = run;
  console.log(`  status: ${status}${result?.verdict ? `, verdict ${result.verdict}` : ""}`);
  for (const [name, { tutti, server }] of Object.entries(usageOf(run, calls))) {
    console.log(`  ${name}: ${tutti} of ${caps[name]}${server === undefined ? "" : ` (the server counted ${server})`}`);
  }
  if (result) console.log(`  answer: ${JSON.stringify(result.answer)}`);
  if (error) console.log(`  error: ${JSON.stringify(error.message)}`);
  for (const gap of result?.gaps ?? []) console.log(`  gap: ${JSON.stringify(gap)}`);
  for (const call of calls) if (call.error) console.log(`  error from llama.cpp: ${JSON.stringify(call.error)}`);
}

async function passes(trial, server, setting) {
  console.log(`\n${trial.name}`);
  const run = await runToEnd(trial, setting);
  const calls = server.calls.splice(0);
  if (run) report(run, calls, trial.caps);
  const faults = run ? brokenPromises(run, calls, trial.caps) : ["tutti printed no run"];
  for (const fault of faults) console.log(`  FAILED: ${fault}`);
  return faults.length === 0;
}

await ensurePackages();
await ensurePrograms(PROGRAMS);
await build();

const folder = mkdtempSync(join(tmpdir(), "tutti-trial-"));
const server = await startLocalModel(folder);
console.log(`Model: ${server.address.TUTTI_MODEL}. Runs and logs are kept in ${folder}`);
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TUTTI_"))),
  TUTTI_HOME: folder,
  ...server.address,
  ...server.limits,
};

let failed = 0;
for (const trial of TRIALS) if (!(await passes(trial, server, { env, folder }))) failed++;
await server.stop();
console.log(`\n${TRIALS.length - failed} of ${TRIALS.length} runs reached the model and ended within their caps.`);
process.exitCode = failed > 0 ? 1 : 0;
