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
  return { redis, prefix, store: another(), another, keys: (pattern = "*") => redis.keys(`${prefix}:${pattern}`) };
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

/** A file is its content, or `{ content, mode }`. */
export const fileFrom = (file) => (file.content === undefined ? { content: file } : file);

/** `files` is an object or a Map. `reopen()` gives the snapshot's tree as another process would see it. */
export async function treeWith(files) {
  const { redis, store, another, keys } = openStore();
  const entries = entriesOf(files).map(([path, file]) => ({ path, ...fileFrom(file) }));
  await store.putBlobs(batchOf(...entries.map(({ content }) => content)));
  const { id } = await store.putManifest({
    files: entries.map(({ path, content, mode }) => entryOf(path, content, mode)),
  });
  const shelf = newShelf();
  const tree = await store.openTree(id, shelf);
  return { tree, redis, keys, shelf, reopen: () => another().openTree(id, shelf) };
}

/** Stands for a run's blobs. */
export function newShelf() {
  const contents = new Map();
  return {
    put: async (hash, bytes) => void contents.set(hash, Buffer.from(bytes)),
    get: async (hashes) => hashes.map((hash) => contents.get(hash)),
  };
}

const entriesOf = (files) => (files instanceof Map ? [...files] : Object.entries(files));

/** Null deletes a file. */
export async function edited(tree, files) {
  const edits = entriesOf(files).map(async ([path, file]) => {
    const { content, mode } = file === null ? {} : fileFrom(file);
    return { path, after: file === null ? null : await tree.store(Buffer.from(content), mode) };
  });
  return tree.with(await Promise.all(edits));
}
