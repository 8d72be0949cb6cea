import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { findOnPath } from "../scripts/path.mjs";

export const TOKEN = "bench";
export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The model, Redis with every write synced to disk, and the three services, each a process that logs to a file. */
export async function startStack({ stream, profile }) {
  const nodeOptions = profile ? ["--cpu-prof", `--cpu-prof-dir=${profile}`] : [];
  const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  const socket = join(folder, "redis.sock");
  const children = [];
  process.once("exit", () => {
    for (const child of children) child.kill("SIGKILL");
  });

  const launch = async (name, [program, ...args], ready, env = {}) => {
    const log = join(folder, `${name}.log`);
    const options = { cwd: folder, env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", openSync(log, "w"), 2] };
    const child = spawn(program, args, options);
    children.push(child);
    while (child.exitCode === null) {
      const match = ready.exec(readFileSync(log, "utf8"));
      if (match) return { name, pid: child.pid, found: match[1] };
      await sleep(20);
    }
    throw new Error(`${name} did not start:\n${readFileSync(log, "utf8")}`);
  };

  const model = await launch("model", [process.execPath, here("model.mjs")], /ready (\d+)/);
  const durability = [
    "--save",
    "",
    "--appendonly",
    "yes",
    "--appendfsync",
    "always",
    "--auto-aof-rewrite-percentage",
    "0",
  ];
  const redisServer = [
    findOnPath("redis-server", "valkey-server"),
    "--port",
    "0",
    "--unixsocket",
    socket,
    ...durability,
  ];
  const redis = await launch("redis", redisServer, /ready to accept/i);
  const env = {
    TUTTI_HOME: folder,
    TUTTI_REDIS_URL: `unix://${socket}`,
    TUTTI_TOKEN: TOKEN,
    TUTTI_PORT: "0",
    TUTTI_MODEL: "openai-compatible/bench",
    TUTTI_MODEL_URL: `http://127.0.0.1:${model.found}/v1`,
    TUTTI_MODEL_STREAM: `${stream}`,
  };
  const service = (name) =>
    launch(
      name,
      [process.execPath, ...nodeOptions, here("../bin/tutti.js"), name],
      /(?:"url":"([^"]+)",)?"msg":"ready"/,
      env,
    );
  const services = await Promise.all(["conductor", "worker", "verifier"].map(service));
  const client = new Redis({ path: socket });

  return {
    url: services[0].found,
    folder,
    /** Counters that only grow. */
    async counters() {
      const cpu = Object.fromEntries([...services, redis].map(({ name, pid }) => [name, cpuMs(pid)]));
      const memory = await client.info("memory");
      const [stored, mostStored] = [/used_memory:(\d+)/, /used_memory_peak:(\d+)/].map((field) =>
        Number(field.exec(memory)[1]),
      );
      const peakBytes = services.reduce((sum, { pid }) => sum + peakBytesOf(pid), 0);
      return { ...cpu, stored, mostStored, peakBytes, ...(await (await fetch(env.TUTTI_MODEL_URL)).json()) };
    },
    async stop() {
      client.disconnect();
      for (const child of children.toReversed()) {
        child.kill();
        await once(child, "exit");
      }
      rmSync(folder, { recursive: true });
    },
  };
}

/** User and system time of all a process's threads. Linux counts it in hundredths of a second. */
function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

const peakBytesOf = (pid) => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
