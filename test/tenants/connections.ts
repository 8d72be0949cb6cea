import { once } from "node:events";
import { connect } from "node:net";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { WebSocket } from "ws";

/** An open websocket. It rejects with the status if the conductor refuses it. */
export async function socketTo({ url, token }, path, headers = { authorization: `Bearer ${token}` }) {
  const socket = new WebSocket(`${url.replace("http", "ws")}${path}`, { headers });
  onTestFinished(() => socket.terminate());
  const received = [];
  socket.on("message", (data) => received.push(JSON.parse(data)));
  const closed = new Promise((resolve) => socket.once("close", resolve));
  await once(socket, "open");
  return { socket, received, closed };
}

export const eventStreamTo = ({ url, token }, path) =>
  fetch(`${url}${path}`, { headers: { authorization: `Bearer ${token}`, accept: "text/event-stream" } });

/** A connection that has sent `text`. `reply` is all that comes back before it closes. */
export function rawTo({ url }, text) {
  const socket = connect(new URL(url).port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => socket.destroy());
  const connection = { socket, heard: "" };
  socket.setEncoding("utf8").on("data", (piece) => {
    connection.heard += piece;
  });
  socket.write(text);
  return Object.assign(connection, {
    reply: new Promise((resolve) => socket.once("close", () => resolve(connection.heard))),
  });
}

export const head = ({ token }, line, ...headers) =>
  [`${line} HTTP/1.1`, "host: tutti", `authorization: Bearer ${token}`, ...headers, "\r\n"].join("\r\n");

export function redisOf({ settings }) {
  const redis = new Redis(settings.redisUrl);
  onTestFinished(() => redis.disconnect());
  return redis;
}

const READERS = {
  string: (redis, key) => redis.get(key),
  hash: (redis, key) => redis.hgetall(key),
  list: (redis, key) => redis.lrange(key, 0, -1),
  set: (redis, key) => redis.smembers(key),
  zset: (redis, key) => redis.zrange(key, 0, -1),
  stream: (redis, key) => redis.xrange(key, "-", "+"),
  none: () => null,
};

/** Every key of the stack and its value, as text. */
export async function storedText(stack) {
  const redis = redisOf(stack);
  const keys = await redis.keys(`${stack.settings.redisPrefix}:*`);
  const values = await Promise.all(keys.map(async (key) => READERS[await redis.type(key)](redis, key)));
  return JSON.stringify([keys, values]);
}

/** Each call in the OpenAPI document. */
export async function operationsOf({ url }) {
  const { paths } = await (await fetch(`${url}/openapi.json`)).json();
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, ...operation })),
  );
}
