import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { InputError } from "@tutti/contract";
import type { Settings } from "@tutti/shared/settings";
import which from "which";
import { BIN } from "../installation.ts";
import { socketFolder } from "./home.ts";
import { KEEPER, type KeeperMessage } from "./keeper.ts";
import { visit } from "./presence.ts";
import { type RedisSetup, redisSocket } from "./redis-server.ts";
import { type Notify, type Starting, type Supervised, supervise } from "./supervise.ts";

const MOST_ATTEMPTS = 10;

/** The Redis that the settings name, or else a share in the embedded one. Stopping gives that share up. */
export function useRedis({ redisUrl, home }: Settings, notify: Notify): Supervised & { url: string } {
  if (redisUrl) return { url: redisUrl, ready: Promise.resolve(), stop: async () => {} };
  const setup = { program: findServer(), home, sockets: socketFolder(home) };
  const url = `unix://${pathToFileURL(redisSocket(setup.sockets)).pathname}`;
  return { url, ...supervise("The keeper of Redis", () => joinKeeper(setup, notify), notify) };
}

function findServer(): string {
  const program = which.sync("redis-server", { nothrow: true }) ?? which.sync("valkey-server", { nothrow: true });
  if (program) return program;
  const command = process.platform === "darwin" ? "brew install redis" : "sudo apt-get install redis-server";
  const advice = `Install one with "${command}", or set TUTTI_REDIS_URL.`;
  throw InputError.at("", `Neither redis-server nor valkey-server is on PATH. ${advice}`, "no_redis");
}

function joinKeeper(setup: RedisSetup, notify: Notify): Starting {
  let link: Socket | undefined;
  let closed: Promise<unknown> = Promise.resolve();
  let leaving = false;

  /** A keeper hangs up without a word when it is on its way out, or when it lost the claim to another. */
  async function join(): Promise<void> {
    for (let attempt = 0; attempt < MOST_ATTEMPTS && !leaving; attempt++) {
      const socket = (await visit(setup.sockets, KEEPER)) ?? startKeeper(setup);
      link = socket;
      closed = new Promise((resolve) => socket.once("close", resolve));
      const outcome = await hearOutcome(socket, notify);
      if (outcome?.type === "ready") return;
      if (outcome) throw new Error(outcome.text);
    }
    throw new Error("The keeper of Redis ended each time before it was ready.");
  }

  const ready = join();
  const settled = ready.catch(() => {});
  return {
    ready,
    ended: settled.then(() => closed).then(() => "has gone"),
    async stop() {
      leaving = true;
      await settled;
      link?.end();
      await closed;
    },
  };
}

/** In a session of its own: it must outlive this command, and this terminal, while others use it. */
function startKeeper({ program, home, sockets }: RedisSetup): Socket {
  const keeper = spawn(process.execPath, [BIN, "keep-redis", program, home, sockets], {
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  keeper.unref();
  return (keeper.stdio[3] as Socket).on("error", () => {});
}

function hearOutcome(keeper: Socket, notify: Notify): Promise<KeeperMessage | undefined> {
  return new Promise((resolve) => {
    keeper.once("close", () => resolve(undefined));
    createInterface({ input: keeper })
      .on("error", () => {})
      .on("line", (line) => {
        const message: KeeperMessage = JSON.parse(line);
        if (message.type === "notice") notify(message.text);
        else resolve(message);
      });
  });
}
