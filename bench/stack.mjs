import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { findOnPath } from "../scripts/path.mjs";
import { sum } from "./figures.mjs";
import { cpuMsOf, here, Processes, peakBytesOf } from "./processes.mjs";
import { startModel } from "./start-model.mjs";

export const TOKEN = "bench";
export const TUTTI = here("../bin/tutti.js");
export const SERVICES = ["conductor", "worker", "verifier"];

const DURABILITY = { save: "", appendonly: "yes", appendfsync: "always" };
const SETTLE_MS = 60_000;

/** The model, Redis with every write synced to disk, and the three services. */
export async function startStack({ stream, profile, model: modelOptions, settings }) {
  const processes = new Processes();
  const { folder } = processes;
  const model = await startModel(processes, modelOptions);

  const socket = join(folder, "redis.sock");
  const flags = Object.entries({ port: "0", unixsocket: socket, ...DURABILITY });
  const redisServer = [
    findOnPath("redis-server", "valkey-server"),
    ...flags.flatMap(([name, to]) => [`--${name}`, to]),
  ];
  const redis = await processes.launch("redis", redisServer, { ready: /ready to accept/i });

  const env = {
    TUTTI_HOME: folder,
    TUTTI_REDIS_URL: `unix://${socket}`,
    TUTTI_TOKEN: TOKEN,
    TUTTI_PORT: "0",
    TUTTI_MODEL_STREAM: `${stream}`,
    ...model.settings,
    ...settings,
  };
  const node = [process.execPath, ...(profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`] : [])];
  const ready = /(?:"url":"([^"]+)",)?"msg":"ready"/;
  const services = await Promise.all(
    SERVICES.map((name) => processes.launch(name, [...node, TUTTI, name], { ready, env })),
  );
  const client = new Redis({ path: socket, retryStrategy: null });

  async function memory() {
    const info = await client.info("memory");
    const field = (name) => Number(new RegExp(`^${name}:(\\d+)`, "m").exec(info)[1]);
    const buffers = field("mem_clients_normal") + field("mem_aof_buffer");
    return { stored: field("used_memory") - buffers, mostStored: field("used_memory_peak") };
  }

  return {
    url: services[0].found,
    folder,
    model,
    cpu: () => cpuMsOf([...services, redis]),
    storedBytes: async () => (await memory()).stored,
    peaks: () => Object.fromEntries(services.map(({ name, pid }) => [name, peakBytesOf(pid)])),
    /** Counters that only grow. */
    async counters() {
      const peakBytes = sum(Object.values(this.peaks()));
      return { ...this.cpu(), peakBytes, ...(await memory()), ...(await model.counters()) };
    },
    /** A run is compacted a moment after its caller was answered, and that is part of its cost. */
    async settle() {
      const deadline = Date.now() + SETTLE_MS;
      while ((await client.zcard("tutti:visits:main")) > 0) {
        if (Date.now() > deadline) throw new Error("Finished runs were not compacted.");
        await sleep(25);
      }
    },
    /** The finished runs that the store holds. */
    countRuns: () => client.zcard("tutti:finished"),
    async stop() {
      client.disconnect();
      await processes.stop();
    },
  };
}
