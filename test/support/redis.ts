import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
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
  restart(downFor?: () => Promise<unknown>): Promise<void>;
  /** Gives the function that restarts it with only what it holds now, as when a replica that lagged takes over. */
  mark(): Promise<() => Promise<void>>;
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

export type RedisConfig = Record<string, string | number>;

export const flagsOf = (config: RedisConfig): string[] =>
  Object.entries(config).flatMap(([name, value]) => [`--${name}`, ...String(value).split(" ")]);

export async function startLocalRedis(options: { password?: string; config?: RedisConfig } = {}): Promise<LocalRedis> {
  const { password, config } = options;
  const root = await mkdtemp(join(tmpdir(), "tutti-test-redis-"));
  const port = await freePort();
  const login = password ? { requirepass: password } : undefined;
  const args = flagsOf({ bind: "127.0.0.1", port, save: "", appendonly: "yes", ...login, ...config });
  let dir = await mkdtemp(join(root, "data-"));
  let kill = await spawnRedis([...args, "--dir", dir]);
  const restart = async (downFor?: () => Promise<unknown>): Promise<void> => {
    await kill();
    await downFor?.();
    kill = await spawnRedis([...args, "--dir", dir]);
  };
  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ""}127.0.0.1:${port}`,
    restart,
    async mark() {
      const copy = await mkdtemp(join(root, "data-"));
      await cp(dir, copy, { recursive: true });
      return () => {
        dir = copy;
        return restart();
      };
    },
    async stop() {
      await kill();
      await rm(root, { recursive: true, force: true });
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
      if (/Ready to accept connections|\+monitor/.test(log)) resolve();
    });
    closed.then(() => reject(new Error(`${program} did not start:\n${log}`)), reject);
  });
  return async () => {
    killNow();
    await closed;
  };
}
