import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { repliesIn } from "./witnesses.ts";

/** Redis keeps every write that it ever took, in order, and has each on disk before it answers. */
export const WHOLE_HISTORY = { appendfsync: "always", "auto-aof-rewrite-percentage": 0 };

/** The commands in the bytes of an append-only file, each as its words. */
export function* commandsIn(bytes) {
  let at = 0;
  const number = () => {
    const end = bytes.indexOf("\r\n", at);
    const value = Number(bytes.toString("latin1", at + 1, end));
    at = end + 2;
    return value;
  };
  const word = () => {
    const length = number();
    at += length + 2;
    return bytes.toString("utf8", at - length - 2, at - 2);
  };
  while (at < bytes.length) yield Array.from({ length: number() }, word);
}

/** For each run, what was ever written: compaction cannot hide it, and no service is asked. */
export function historyIn(commands) {
  const history = {};
  for (const [command, key, ...values] of commands) {
    const [, id, part] = /^tutti:run:\{(.+?)\}:(journal|events|ledger)/.exec(key) ?? [];
    if (!id) continue;
    history[id] ??= { replies: [], events: [], holds: 0 };
    const action = `${command.toUpperCase()} ${part}`;
    if (action === "RPUSH journal") history[id].replies.push(...new Set(repliesIn(values.join())));
    if (action === "RPUSH events") history[id].events.push(...values.map((json) => JSON.parse(json).type));
    if (action === "HSET ledger") history[id].holds = JSON.parse(values[values.indexOf("totals") + 1]).holds;
  }
  return history;
}

export async function readHistory(client) {
  const [, folder] = await client.config("GET", "dir");
  const [file] = (await readdir(folder, { recursive: true })).filter((name) => name.endsWith(".aof"));
  return historyIn(commandsIn(await readFile(join(folder, file))));
}

/** What docs/storage.md says is kept of ended runs and their workspaces. */
const OF_KEPT_RUNS =
  /^tutti:(run:\{.+\}:(state|archive|blobs)|tenant:[^:]+:(runs|(snapshot|blobs?):.+)|finished|snapshot-holds)$/;
/** A fixed few for each queue or tenant. */
const FURNITURE = /^tutti:(api-keys|queue:\{[^}]+\}:(meta|id|events|marker|places|pc))$/;

/** Every key that belongs to no kept run. One is `leftOver` if it would stay for good, and an idle fleet has no use for it. */
export async function otherKeys(client) {
  const keys = new Set();
  for await (const some of client.scanStream({ count: 5000 }))
    for (const key of some) if (!OF_KEPT_RUNS.test(key)) keys.add(key);
  const describe = async (key) => {
    const [ttl, bytes] = await Promise.all([client.pttl(key), client.memory("USAGE", key, "SAMPLES", 0)]);
    const isFurniture = key.startsWith("tutti:mailbox:") ? (await client.xlen(key)) === 0 : FURNITURE.test(key);
    return { key, bytes: bytes ?? 0, leftOver: ttl === -1 && !isFurniture };
  };
  return Promise.all([...keys].map(describe));
}

export const leftOvers = async (client) =>
  (await otherKeys(client)).flatMap(({ key, leftOver }) => (leftOver ? key : []));
