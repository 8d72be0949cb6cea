import { Redis } from "ioredis";
import { expect, inject, onTestFinished, test } from "vitest";
import { startLocalRedis } from "./redis.ts";

function connect(url: string): Redis {
  const redis = new Redis(url, { retryStrategy: null }).on("error", () => {});
  onTestFinished(() => redis.disconnect());
  return redis;
}

test("the shared Redis answers", async () => {
  expect(await connect(inject("redisUrl")).ping()).toBe("PONG");
});

test("a local Redis asks for its password and keeps its data over a restart", async () => {
  const server = await startLocalRedis({ password: "p@ss/word" });
  onTestFinished(server.stop);
  const before = connect(server.url);
  await before.set("kept", "yes");

  await server.restart();

  await expect(before.ping()).rejects.toThrow();
  expect(await connect(server.url).get("kept")).toBe("yes");
  await expect(connect(server.url.replace(/:[^:]*@/, "")).get("kept")).rejects.toThrow();
});
