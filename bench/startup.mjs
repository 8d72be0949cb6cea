// How soon the commands answer, and how soon a `tutti run` with nothing running reaches its model.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { inLanes, isStandard, wentWrong } from "./calls.mjs";
import { clock, median } from "./figures.mjs";
import { Processes } from "./processes.mjs";
import { startStack, TOKEN, TUTTI } from "./stack.mjs";
import { startModel } from "./start-model.mjs";
import { runRequest } from "./workload.mjs";

/** "About 100 ms". */
const MOST_HELP_MS = 120;
const MOST_COLD_MS = 1000;

async function timeNode(args, { cwd, env }) {
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, timeout: 120_000 };
  const began = clock();
  const { stdout } = await promisify(execFile)(process.execPath, args, options);
  return { stdout, began, ms: clock() - began };
}

async function timeHelp(folder) {
  const { stdout, ms } = await timeNode([TUTTI, "--help"], { cwd: folder, env: { TUTTI_HOME: join(folder, "home") } });
  if (!stdout.includes("doctor")) throw new Error(`That is not the help: ${stdout}`);
  return ms;
}

/** A new home each time, so the command starts Redis and the three services. */
async function timeColdRun(folder, model, round) {
  const { task, workspace } = runRequest(round);
  const cwd = join(folder, `project${round}`);
  mkdirSync(cwd);
  for (const [path, text] of Object.entries(workspace.files)) writeFileSync(join(cwd, path), text);
  const env = { TUTTI_HOME: join(folder, `home${round}`), ...model.settings };
  const { stdout, began, ms } = await timeNode([TUTTI, "run", task, "--json"], { cwd, env });
  const run = JSON.parse(stdout);
  if (!isStandard(run)) throw wentWrong(run);
  const [first] = await model.requests();
  return { toModel: first.began - began, whole: ms };
}

/** Each with nothing running, and then against running services. */
async function timeOthers({ folder }, model, repeat) {
  const stack = await startStack({ stream: true });
  const places = {
    cold: { TUTTI_HOME: join(folder, "home"), ...model.settings },
    "on a server": { TUTTI_HOME: stack.folder, TUTTI_URL: stack.url, TUTTI_TOKEN: TOKEN },
  };
  const times = {};
  for (const [place, env] of Object.entries(places)) {
    for (const args of [["runs"], ["doctor", "--calls", "none"], ["plan", runRequest(0).task, "--dir", "project0"]]) {
      const time = async () => (await timeNode([TUTTI, ...args], { cwd: folder, env })).ms;
      times[`tutti ${args[0]}, ${place}`] = await repeat(5, time);
    }
  }
  await stack.stop();
  return times;
}

export async function measureStartup({ quick }, score) {
  const processes = new Processes();
  const { folder } = processes;
  const model = await startModel(processes, { keepsRequests: true });
  const repeat = (times, work) => inLanes(1, (begun) => begun < (quick ? 1 : times), work);
  const bare = await repeat(11, async () => (await timeNode(["-e", ""], { cwd: folder })).ms);
  const help = await repeat(11, () => timeHelp(folder));
  const cold = await repeat(5, (round) => timeColdRun(folder, model, round));
  const others = await timeOthers(processes, model, repeat);
  await processes.stop();

  const rowOf = (times) => ({
    "median ms": Math.round(median(times)),
    least: Math.round(Math.min(...times)),
    most: Math.round(Math.max(...times)),
  });
  const toModel = cold.map((run) => run.toModel);
  const [helpMs, coldMs] = [help, toModel].map((times) => Math.round(median(times)));
  score("tutti --help", { figure: `${helpMs} ms`, target: `under ${MOST_HELP_MS} ms`, isMet: helpMs < MOST_HELP_MS });
  score("tutti run, cold, to its first model call", {
    figure: `${coldMs} ms`,
    target: `under ${MOST_COLD_MS} ms`,
    isMet: coldMs < MOST_COLD_MS,
  });
  return {
    "Node with nothing to do": rowOf(bare),
    "tutti --help": rowOf(help),
    "tutti run, cold, to its first model call": rowOf(toModel),
    "tutti run, cold, the whole standard run": rowOf(cold.map((run) => run.whole)),
    ...Object.fromEntries(Object.entries(others).map(([name, times]) => [name, rowOf(times)])),
  };
}
