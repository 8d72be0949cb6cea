import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const ADMIN_TOKEN = "chaos-admin-token";
const BIN = fileURLToPath(new URL("../../bin/tutti.js", import.meta.url));
const PROBE = new URL("probe.mjs", import.meta.url).href;

/** Such as `worker-2`. */
export const namesOf = (counts) =>
  Object.entries(counts).flatMap(([kind, count]) => Array.from({ length: count }, (_, n) => `${kind}-${n + 1}`));

/** One service on a machine of its own, whose process can be replaced. Its model key is its name, so calls can be traced. */
export class Service extends EventEmitter {
  /** Only while a conductor listens. */
  url;
  stalls = [];
  /** Each exit that nobody asked for, or that was not clean. */
  crashes = [];
  #child;
  #exited;
  #isWanted = false;

  constructor(name, folder, env) {
    super();
    this.name = name;
    this.kind = name.split("-")[0];
    this.folder = folder;
    this.env = {
      PATH: process.env.PATH,
      TUTTI_HOME: join(folder, name),
      TUTTI_TOKEN: ADMIN_TOKEN,
      TUTTI_PORT: "0",
      TUTTI_MODEL_KEY: `key-of-${name}`,
      ...env,
    };
  }

  async start() {
    const args = ["--expose-gc", `--import=${PROBE}`, BIN, this.kind];
    const child = spawn(process.execPath, args, { env: this.env, cwd: this.folder, stdio: ["ignore", "pipe", "pipe"] });
    const killNow = () => child.kill("SIGKILL");
    process.once("exit", killNow);
    const log = join(this.folder, `${this.name}.log`);
    child.stderr.on("data", (text) => appendFileSync(log, text));
    createInterface(child.stdout).on("line", (line) => this.#read(line, log));

    let isReady = false;
    this.#child = child;
    this.#isWanted = true;
    this.#exited = once(child, "exit").then(([code, signal]) => {
      process.off("exit", killNow);
      this.url = undefined;
      if (this.#isWanted || code) this.crashes.push(`${this.name} exited with ${code ?? signal}`);
      if (this.#isWanted && isReady) this.start().catch(() => {});
    });
    const failed = this.#exited.then(() => Promise.reject(new Error(`${this.name} did not start: see ${log}`)));
    const [ready] = await Promise.race([once(this, "ready"), failed]);
    isReady = true;
    this.url = ready.url;
  }

  signal(name) {
    this.#child.kill(name);
  }

  async stop(signal) {
    this.#isWanted = false;
    this.#child?.kill(signal);
    await this.#exited;
  }

  /** As `process.memoryUsage()`, after a garbage collection. */
  async memory() {
    const answered = once(this, "probe: memory", { signal: AbortSignal.timeout(60_000) });
    this.signal("SIGUSR2");
    return (await answered)[0];
  }

  #read(line, log) {
    appendFileSync(log, `${line}\n`);
    if (!/"msg":"(ready|probe: \w+)"/.test(line)) return;
    const fields = JSON.parse(line);
    if (fields.msg === "probe: stalled") this.stalls.push(fields);
    this.emit(fields.msg, fields);
  }
}
