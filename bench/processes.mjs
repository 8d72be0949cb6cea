// Starts and stops the processes of one measurement, and reads what they use from /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

const live = new Set();
const isAlive = (child) => child.exitCode === null && child.signalCode === null;

/** Processes that share a temporary folder, where each logs to a file. */
export class Processes {
  folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  #started = [];

  constructor() {
    live.add(this);
  }

  /** Resolves once the log matches `ready`, whose first group is `found`. */
  async launch(name, [program, ...args], { ready, env, user, stopSignal = "SIGTERM" }) {
    const log = join(this.folder, `${name}.log`);
    const output = openSync(log, "w");
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { PATH: process.env.PATH, ...env },
      stdio: ["ignore", output, output],
      ...user,
    });
    this.#started.push({ name, child, log, stopSignal });
    while (isAlive(child)) {
      const match = ready.exec(readFileSync(log, "utf8"));
      if (match) return { name, pid: child.pid, found: match[1] };
      await sleep(20);
    }
    throw new Error(`${name} did not start.`);
  }

  /** The end of each log, to explain a failure. */
  lastWords() {
    return this.#started.map(({ name, log }) => `--- ${name}\n${readFileSync(log, "utf8").slice(-1500)}`).join("\n");
  }

  async stop() {
    for (const { child, stopSignal } of this.#started.toReversed()) {
      if (!isAlive(child)) continue;
      child.kill(stopSignal);
      await once(child, "exit");
    }
    this.kill();
  }

  kill() {
    for (const { child } of this.#started) child.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
    live.delete(this);
  }
}

/** Ends whatever a failed or interrupted part left running, and gives its last words. */
export function killLeftovers() {
  const words = [...live].map((processes) => processes.lastWords()).join("\n");
  for (const processes of live) processes.kill();
  return words;
}

function statOf(pid) {
  try {
    const text = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = text.slice(text.lastIndexOf(") ") + 2).split(" ");
    // User and system time, of the process and of the children that it has reaped, in hundredths of a second.
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return { pid: Number(pid), parent: Number(fields[1]), ms: ticks * 10 };
  } catch {
    return []; // It has just ended.
  }
}

/** By name, the CPU time of each process with all its descendants: PostgreSQL has one for each connection. */
export function cpuMsOf(launched) {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(statOf);
  const total = ({ pid, ms }) => all.filter(({ parent }) => parent === pid).reduce((sum, one) => sum + total(one), ms);
  return Object.fromEntries(
    launched.map(({ name, pid }) => {
      const stat = all.find((one) => one.pid === pid);
      if (!stat) throw new Error(`${name} has died.`);
      return [name, total(stat)];
    }),
  );
}

export const peakBytesOf = (pid) =>
  1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
