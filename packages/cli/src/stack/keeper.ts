import { Socket } from "node:net";
import { LogFile } from "./log-file.ts";
import { claim } from "./presence.ts";
import { type RedisSetup, startRedisServer, stopOrphanedServer } from "./redis-server.ts";
import { type Supervised, supervise } from "./supervise.ts";

export const KEEPER = "redis";

/** One line of JSON, from the keeper to a user. */
export type KeeperMessage = { type: "ready" } | { type: "failed" | "notice"; text: string };

/**
 * The one process that owns a home's Redis. Every command that needs Redis holds a connection to it, and it stops Redis
 * when the last of them closes. The first, on descriptor 3, comes from the command that started it.
 */
export async function keepRedis(setup: RedisSetup): Promise<void> {
  const users = new Set<Socket>();
  let outcome: KeeperMessage | undefined;
  let everyoneLeft: () => void;
  const deserted = new Promise<void>((resolve) => {
    everyoneLeft = resolve;
  });

  const tell = (user: Socket, message: KeeperMessage): boolean => user.write(`${JSON.stringify(message)}\n`);
  const tellAll = (message: KeeperMessage): void => {
    for (const user of users) tell(user, message);
  };
  function welcome(user: Socket): void {
    const leave = (): void => {
      users.delete(user);
      // The last to leave is kept on the line until this process ends, so it knows when Redis has gone.
      if (users.size > 0) user.destroy();
      else everyoneLeft();
    };
    users.add(user);
    user.on("end", leave).on("error", leave).resume();
    if (outcome) tell(user, outcome);
  }

  welcome(new Socket({ fd: 3, allowHalfOpen: true }));
  const presence = await claim(setup.sockets, KEEPER, welcome);
  if (!presence) return;

  let redis: Supervised | undefined;
  async function start(): Promise<KeeperMessage> {
    await stopOrphanedServer(setup.sockets);
    const log = new LogFile(setup.home, "redis");
    const notify = (text: string): void => tellAll({ type: "notice", text });
    redis = supervise("Redis", () => startRedisServer(setup, log), notify);
    await redis.ready;
    return { type: "ready" };
  }
  outcome = await start().catch((error: Error): KeeperMessage => ({ type: "failed", text: error.message }));
  tellAll(outcome);

  await deserted;
  // Whoever arrives from now on hears nothing, is cut off once Redis has gone, and starts the next keeper.
  outcome = undefined;
  await redis?.stop();
  presence.close();
}
