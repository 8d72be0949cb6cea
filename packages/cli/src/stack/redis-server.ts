import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { adopt } from "./child.ts";
import type { LogFile } from "./log-file.ts";
import { connectIfListening, firstWords } from "./presence.ts";
import type { Starting } from "./supervise.ts";

/** The program to run, `TUTTI_HOME`, and that home's socket folder. */
export type RedisSetup = { program: string; home: string; sockets: string };

export const redisSocket = (sockets: string): string => join(sockets, "redis.sock");

/** Redis does not lock its folder: only the process that holds the keeper's claim may call this. */
export function startRedisServer({ program, home, sockets }: RedisSetup, log: LogFile): Starting {
  const dir = join(home, "redis");
  const socket = redisSocket(sockets);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const config = {
    port: "0",
    unixsocket: socket,
    unixsocketperm: "700",
    dir,
    save: "",
    appendonly: "yes",
    appendfsync: "always",
    "maxmemory-policy": "noeviction",
  };
  const args = Object.entries(config).flatMap(([name, value]) => [`--${name}`, value]);
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  const server = adopt(child, { name: "Redis", log, graceSeconds: 10 });

  // Redis cannot watch a pipe, so a shell does: if the keeper is killed, the pipe closes and the shell stops Redis.
  const watchdog = spawn("/bin/sh", ["-c", 'read _; kill "$1"', socket, `${child.pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  const watchdogEnded = new Promise((resolve) => watchdog.once("close", resolve));
  child.once("close", () => watchdog.kill("SIGKILL"));

  async function untilReady(): Promise<void> {
    while (!(await answersPing(socket))) {
      if (await Promise.race([server.ended, sleep(5)])) throw await server.failure();
    }
  }
  return {
    ready: untilReady(),
    ended: server.ended,
    async stop() {
      await server.stop();
      await watchdogEnded;
    },
  };
}

/** While it loads its data Redis answers with an error. */
async function answersPing(path: string): Promise<boolean> {
  const socket = await connectIfListening(path);
  if (!socket) return false;
  socket.write("PING\r\n");
  const answer = await firstWords(socket);
  socket.destroy();
  return answer?.startsWith("+PONG") ?? false;
}

/** Waits until the server of a keeper that was killed has gone. */
export async function stopOrphanedServer(sockets: string): Promise<void> {
  const socket = await connectIfListening(redisSocket(sockets));
  if (!socket) return;
  socket.write("SHUTDOWN\r\n");
  const refusal = await firstWords(socket);
  if (refusal) throw new Error(`An earlier Redis on ${redisSocket(sockets)} would not stop: ${refusal}`);
}
