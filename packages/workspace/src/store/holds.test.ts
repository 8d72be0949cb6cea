import { expect, test, vi } from "vitest";
import { MissingSnapshotError, TenantSnapshots } from "../index.ts";
import { batchOf, entryOf, hashOf, newShelf, openStore } from "../testing/stores.ts";
import { BlobStore } from "./blobs.ts";
import { Caches } from "./caches.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

function openTenants(caches?) {
  const { redis, prefix, keys } = openStore();
  const open = () => new TenantSnapshots(redis, { prefix, tenant: (name) => `${prefix}:${name}` }, caches);
  const snapshots = open();
  const errors = [];
  /** `runs` says until when each run needs its files. */
  const reviewIn = (ms, runs = {}) =>
    snapshots.review({ now: Date.now() + ms, keepMs: 7 * DAY, ofRun: async (id) => runs[id] }, (e) => errors.push(e));
  const read = async (id, path, tenant = "a") => (await (await open().of(tenant).open(id)).readText(path)).text;
  return { redis, keys, snapshots, store: snapshots.of("a"), reviewIn, read, errors };
}

const manifestOf = (...contents) => ({ files: contents.map((content) => entryOf(content, content)) });

async function upload(store, ...contents) {
  const { missing } = await store.putManifest(manifestOf(...contents));
  await store.putBlobs(batchOf(...contents.filter((content) => missing.includes(hashOf(content)))));
  return (await store.putManifest(manifestOf(...contents))).id;
}

test("nothing of a held snapshot expires, and a live run keeps it for years", async () => {
  const { redis, keys, store, reviewIn, read } = openTenants();
  await store.putBlobs(batchOf("early"));
  const id = await upload(store, "early", "late");
  await store.retain(id, "run");
  for (const key of await keys()) expect(await redis.ttl(key), key).toBe(-1);
  await reviewIn(1000 * DAY, { run: Date.now() + 1001 * DAY });
  expect([await read(id, "early"), await read(id, "late")]).toEqual(["early", "late"]);
  await reviewIn(1002 * DAY, { run: 0 });
  expect(await keys()).toEqual([]);
});

test("an upload that no run uses is kept for a week, and an unfinished one for a day", async () => {
  const { keys, store, reviewIn, read } = openTenants();
  const id = await upload(store, "whole");
  await store.putManifest(manifestOf("half", "never"));
  await store.putBlobs(batchOf("half"));
  await reviewIn(DAY - MINUTE);
  expect(await keys(`*${hashOf("half")}`)).toHaveLength(1);
  await reviewIn(7 * DAY - MINUTE);
  expect(await keys(`*${hashOf("half")}`)).toEqual([]);
  expect(await read(id, "whole")).toBe("whole");
  await reviewIn(7 * DAY + MINUTE);
  expect(await keys()).toEqual([]);
});

test("the last holder frees a snapshot, and of its contents those that no other names", async () => {
  const { keys, store, reviewIn, read } = openTenants();
  const [first, second] = [await upload(store, "shared", "first"), await upload(store, "shared", "second")];
  await Promise.all([store.retain(first, "one"), store.retain(first, "two"), store.retain(second, "three")]);
  await reviewIn(3 * MINUTE);
  await store.holds.release(first, "one");
  await store.holds.release(first, "one");
  expect(await read(first, "first")).toBe("first");
  await store.holds.release(first, "two");
  await expect(read(first, "shared")).rejects.toThrow(MissingSnapshotError);
  expect(await keys(`*${hashOf("first")}`)).toEqual([]);
  expect(await read(second, "shared")).toBe("shared");
  await store.holds.release(second, "three");
  await reviewIn(8 * DAY);
  expect(await keys()).toEqual([]);
});

test("a deletion does not take the snapshot from someone who has just uploaded it", async () => {
  const { store } = openTenants();
  const id = await upload(store, "file");
  await store.retain(id, "one");
  await store.holds.release(id, "one");
  expect(await store.retain(id, "two")).toBe(true);
});

test("nor a content from a repository that is being read", async () => {
  const { store } = openTenants();
  const large = "x".repeat(70_000);
  const id = await store.putFiles({ large }, "one");
  await store.putContents([Buffer.from(large)]);
  await store.holds.release(id, "one");
  expect((await store.putManifest({ files: [entryOf("other", large)] })).missing).toEqual([]);
});

test("freeing that was cut off is finished later, and spares the same snapshot stored anew", async () => {
  const { keys, store, reviewIn, read, errors } = openTenants();
  const texts = { large: "x".repeat(70_000), small: "y" };
  const id = await store.putFiles(texts, "one");
  vi.spyOn(BlobStore.prototype, "uncount").mockRejectedValueOnce(new Error("cut off"));
  await expect(store.holds.release(id, "one")).rejects.toThrow("cut off");
  await store.putFiles(texts, "two");
  await reviewIn(3 * MINUTE);
  expect(await keys("*:ended")).toEqual([]);
  expect(await read(id, "large")).toBe(texts.large);
  await store.holds.release(id, "two");
  expect([await keys(), errors]).toEqual([[], []]);
});

test("runs that come and go at once on overlapping snapshots never lose a file, and leave nothing", async () => {
  const { keys, store, read } = openTenants();
  const lane = async (lane) => {
    for (let round = 0; round < 12; round++) {
      const texts = { common: "c".repeat(70_000), own: `${(lane * round) % 3}` };
      const id = await store.putFiles(texts, `run-${lane}-${round}`);
      expect([await read(id, "common"), await read(id, "own")]).toEqual([texts.common, texts.own]);
      await store.holds.release(id, `run-${lane}-${round}`);
    }
  };
  await Promise.all([1, 2, 3].map(lane));
  expect(await keys()).toEqual([]);
});

test("a tenant can neither read nor detect what another has stored or cached", async () => {
  const { snapshots, store } = openTenants();
  const id = await upload(store, "secret");
  const tree = await store.openTree(id, newShelf());
  const written = await tree.store(Buffer.from("written"));
  await tree.readText("secret");

  const other = snapshots.of("b");
  await expect(other.open(id)).rejects.toThrow(MissingSnapshotError);
  expect(await other.retain(id)).toBe(false);
  expect(await other.putManifest(manifestOf("secret"))).toEqual({ id, missing: [hashOf("secret")] });
  const theirs = await other.openTree(id, newShelf());
  await expect(theirs.readText("secret")).rejects.toThrow(MissingSnapshotError);
  await expect(theirs.readBytes([written])).rejects.toThrow("neither the snapshot nor the run");
});

test("all tenants' caches share one bound", async () => {
  const { redis, snapshots } = openTenants(new Caches(100_000));
  const readAs = async (tenant) => {
    const store = snapshots.of(tenant);
    await (await store.open(await store.putFiles({ large: "x".repeat(70_000) }))).readText("large");
  };
  const fetches = vi.spyOn(redis, "mgetBuffer");
  for (const tenant of ["a", "a", "b", "a"]) await readAs(tenant);
  expect(fetches).toHaveBeenCalledTimes(3);
});
