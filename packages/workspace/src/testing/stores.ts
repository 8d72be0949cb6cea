import { createHash, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Redis } from "ioredis";
import { inject, onTestFinished } from "vitest";
import { SnapshotStore } from "../index.ts";

export const hashOf = (content) => createHash("sha256").update(content).digest("hex");

export const entryOf = (path, content, mode?) => ({
  path,
  hash: hashOf(content),
  size: Buffer.byteLength(content),
  mode,
});

export const batchOf = (...contents) => ({
  blobs: Object.fromEntries(contents.map((content) => [hashOf(content), gzipSync(content).toString("base64")])),
});

/** `another()` has caches of its own, as a store in another process does. */
export function openStore() {
  const redis = new Redis(inject("redisUrl"));
  const prefix = randomUUID();
  onTestFinished(() => redis.disconnect());
  const another = () => new SnapshotStore(redis, prefix);
  return { redis, store: another(), another, keys: (pattern = "*") => redis.keys(`${prefix}:${pattern}`) };
}

/** Through the upload protocol, which can carry any bytes. Paths in `links` are links. */
export async function workspaceWith(contents, links = []) {
  const { store } = openStore();
  const files = Object.entries(contents).map(([path, content]) =>
    entryOf(path, content, links.includes(path) ? "link" : undefined),
  );
  await store.putBlobs(batchOf(...Object.values(contents)));
  return store.open((await store.putManifest({ files })).id);
}
