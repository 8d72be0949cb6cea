import { isUtf8 } from "node:buffer";
import { textOf } from "./scenes.ts";

/** Keys as plain values, which any version of Redis takes, and what the runs read as when they were written. */
export const FIXTURE = new URL("format-1.json", import.meta.url);

const encode = (value) =>
  typeof value === "string" || isUtf8(value) ? `${value}` : { base64: value.toString("base64") };
const decode = (value) => (value.base64 ? Buffer.from(value.base64, "base64") : value);

/** The command that writes the key, and its arguments. */
export async function dumpKey(redis, key) {
  const readers = {
    string: async () => ["set", await redis.getBuffer(key)],
    list: async () => ["rpush", ...(await redis.lrangeBuffer(key, 0, -1))],
    hash: async () => ["hset", ...Object.entries(await redis.hgetallBuffer(key)).flat()],
    set: async () => ["sadd", ...(await redis.smembers(key))],
    zset: async () => ["zadd", ...(await redis.zrange(key, 0, -1, "WITHSCORES")).flat().reverse()],
  };
  return (await readers[await redis.type(key)]()).map(encode);
}

export const restoreKey = (redis, key, [command, ...values]) => redis.call(command, key, ...values.map(decode));

/** What was stored, as callers read it. Wording that is made at the time of reading may change, and is left out. */
export async function factsOf(stack, { id }) {
  const get = async (part) => (await stack.http("GET", `/v1/runs/${id}${part}`)).body;
  const { status, title, createdAt, metadata, packages, usage, result, waiting } = await get("?view=full");
  const patch = await textOf(stack, `/v1/runs/${id}/patch`);
  const facts = {
    run: { id, status, title, createdAt, metadata, packages, usage, waiting },
    answer: result?.answer,
    changes: result?.changes,
    shownPackages: (await get("")).packages.length,
    events: (await get("/events?view=full")).events,
    replies: (await get("/recording?view=full")).replies,
    patch: patch.startsWith("200 ") ? patch : undefined,
  };
  return JSON.parse(JSON.stringify(facts));
}
