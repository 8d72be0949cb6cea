import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { findOnPath } from "../../scripts/path.mjs";
import { freePort } from "./ports.ts";

export interface TestRedis {
  url: string;
  stop(): Promise<void>;
}

export interface LocalRedis extends TestRedis {
  /** Kills the server as a crash would, and starts it again on the same port and append-only file. */
  restart(): Promise<void>;
}

/** Redis in a container where a Docker engine runs, and as a local process elsewhere. */
export async function startRedis(): Promise<TestRedis> {
  if (!dockerRuns()) return startLocalRedis();
  const { RedisContainer } = await import("@testcontainers/redis");
  const container = await new RedisContainer("redis:7.4-alpine").start();
  return { url: container.getConnectionUrl(), stop: async () => void (await container.stop()) };
}

function dockerRuns(): boolean {
  const sockets = ["/var/run/docker.sock", join(homedir(), ".docker/run/docker.sock")];
  if (!process.env.DOCKER_HOST && !sockets.some(existsSync)) return false;
  return spawnSync("docker", ["version"], { stdio: "ignore", timeout: 3000 }).status === 0;
}

export async function startLocalRedis({ password }: { password?: string } = {}): Promise<LocalRedis> {
  const dir = await mkdtemp(join(tmpdir(), "tutti-test-redis-"));
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--dir", dir, "--save", "", "--appendonly", "yes"];
  if (password) args.push("--requirepass", password);

  let kill = await spawnRedis(args);
  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
    async restart() {
      await kill();
      kill = await spawnRedis(args);
    },
    async stop() {
      await kill();
      await rm(dir, { recursive: true, force: true });
    },
  };
}

/** Resolves, once the server takes connections, to the function that kills it. */
export async function spawnRedis(args: string[]): Promise<() => Promise<void>> {
  const program = findOnPath("redis-server", "valkey-server");
  if (!program) throw new Error('The tests need redis-server or valkey-server on PATH. "npm test" installs one.');

  const server = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
  const killNow = () => server.kill("SIGKILL");
  process.once("exit", killNow);
  const closed = once(server, "close").finally(() => process.off("exit", killNow));

  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stdout.on("data", (text) => {
      log += text;
      if (log.includes("Ready to accept connections")) resolve();
    });
    closed.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    killNow();
    await closed;
  };
}
