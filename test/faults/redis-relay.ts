import { once } from "node:events";
import { connect, createServer } from "node:net";
import { inject, onTestFinished } from "vitest";

/** Stands between one service and the tests' Redis, so that a fault can strike at an exact command. */
export async function startRedisRelay() {
  const target = new URL(inject("redisUrl"));
  const sockets = new Set();
  let trap;

  const server = createServer((client) => {
    const redis = connect(Number(target.port), target.hostname);
    for (const [socket, other] of [
      [client, redis],
      [redis, client],
    ]) {
      sockets.add(socket.setNoDelay());
      socket.on("error", () => {}).on("close", () => other.end());
    }
    redis.on("data", (chunk) => client.destroyed || client.write(chunk));
    client.on("data", (chunk) => {
      if (!trap?.pattern.test(chunk.toString())) return void redis.write(chunk);
      const { spring } = trap;
      trap = undefined;
      spring({ client, pass: () => redis.write(chunk) });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  const catchNext = (pattern, act) =>
    new Promise((resolve) => {
      trap = { pattern, spring: (caught) => resolve(act(caught)) };
    });
  return {
    url: `redis://127.0.0.1:${server.address().port}`,
    /** Holds the next such command back, with all that follow it. Resolves to the function that lets them through. */
    hold: (pattern) =>
      catchNext(pattern, ({ client, pass }) => {
        client.pause();
        return () => {
          pass();
          client.resume();
        };
      }),
    /** Redis carries the next such command out, but the connection breaks before its reply. */
    loseReply: (pattern) =>
      catchNext(pattern, ({ client, pass }) => {
        pass();
        client.destroy();
      }),
  };
}
