// A peer behind HTTP, with its own model and PostgreSQL. It has the shape of Tutti's stack, so one loop measures both.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { FOR_NODE } from "../scripts/bundle/program.mjs";
import { findPostgres, startPostgres } from "./postgres.mjs";
import { cpuMsOf, here, Processes } from "./processes.mjs";
import { startModel } from "./start-model.mjs";

const LEAST_NODE = 24;
const NO_TELEMETRY = { DO_NOT_TRACK: "1", MASTRA_TELEMETRY_DISABLED: "1", LANGSMITH_TRACING: "false" };

/** For each durable peer, the query that counts the runs which it has recorded. */
export const PEERS = {
  dbos: "select count(*) from dbos.workflow_status where name = 'review' and status = 'SUCCESS'",
  langgraph: "select count(distinct thread_id) from checkpoints",
  mastra: "select count(*) from mastra_workflow_snapshot where workflow_name = 'review'",
};

/** Fails now, and not minutes into the measurement, if something is missing. */
export function preparePeers() {
  if (Number.parseInt(process.versions.node, 10) < LEAST_NODE)
    throw new Error(`The peers need Node ${LEAST_NODE}. Run the benchmark on it, or pass --system tutti.`);
  findPostgres();
  const changedAt = (path) => statSync(here(`peers/${path}`), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  console.log("Installing the peers in bench/peers.");
  const args = ["ci", "--prefix", here("peers"), "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", args, { stdio: "inherit" });
}

/** `floor` is the same host with no engine and no store. */
export async function startPeer(name, { stream }) {
  const processes = new Processes();
  const model = await startModel(processes);
  const postgres = name in PEERS ? await startPostgres(processes) : undefined;
  const client = join(processes.folder, "models.mjs");
  await build({ entryPoints: [here("../packages/models/src/index.ts")], outfile: client, ...FOR_NODE });
  const options = JSON.stringify({ client, modelUrl: model.url, stream, databaseUrl: postgres?.url });
  const host = await processes.launch("engine", [process.execPath, here("peers/host.mjs"), name, options], {
    ready: /ready (\d+)/,
    env: { NODE_ENV: "production", ...NO_TELEMETRY },
  });
  const stack = { url: `http://127.0.0.1:${host.found}`, model, stop: () => processes.stop() };
  if (!postgres) return { ...stack, cpu: () => cpuMsOf([host]) };
  return {
    ...stack,
    cpu: () => cpuMsOf([host, postgres.server]),
    /** Plans made for empty tables are slow on full ones, and autovacuum would take a minute to notice. */
    afterWarmUp: () => postgres.ask("analyze"),
    storedBytes: async () => Number(await postgres.ask("select pg_database_size('postgres')")),
    countRuns: async () => Number(await postgres.ask(PEERS[name])),
  };
}
