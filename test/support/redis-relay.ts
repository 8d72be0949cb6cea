import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Stands between a service and a Redis, so that the network can fail, or a fault strike at an exact command. */
export async function openRedisRelay(redisUrl) {
  const target = new URL(redisUrl);
  const links = new Set();
  let isCut = false;
  let trap;

  const server = createServer({ allowHalfOpen: true }, (client) => {
    const redis = connect(Number(target.port), target.hostname);
    const link = { client, redis, isSilent: isCut };
    links.add(link);
    for (const [socket, other] of [
      [client, redis],
      [redis, client],
    ]) {
      const passOn = () => link.isSilent || other.end();
      socket.setNoDelay().on("error", () => {});
      socket.on("end", passOn).on("close", passOn);
    }
    redis.on("close", () => link.isSilent || links.delete(link));
    redis.on("data", (chunk) => link.isSilent || client.destroyed || client.write(chunk));
    client.on("data", (chunk) => {
      if (link.isSilent) return;
      if (!trap?.pattern.test(chunk.toString())) return void redis.write(chunk);
      const { spring } = trap;
      trap = undefined;
      spring({ client, pass: () => redis.write(chunk) });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const catchNext = (pattern, act) =>
    new Promise((resolve) => {
      trap = { pattern, spring: (caught) => resolve(act(caught)) };
    });
  return {
    url: Object.assign(new URL(redisUrl), { host: `127.0.0.1:${server.address().port}` }).href,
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
    /**
     * Every connection goes silent, with no reset, and so does each new one. Gives the function that lets new ones work
     * again. The old ones stay silent for ever, as when a firewall has forgotten them.
     */
    cut() {
      isCut = true;
      for (const link of links) link.isSilent = true;
      return () => {
        isCut = false;
      };
    },
    close() {
      server.close();
      for (const { client, redis } of links) for (const socket of [client, redis]) socket.destroy();
    },
  };
}
