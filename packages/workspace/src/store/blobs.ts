import { BATCH_LIMITS, type BlobBatch, InputError } from "@tutti/contract";
import type { Redis } from "ioredis";
import { decompress, megabytes, sha256, statedSize } from "../bytes.ts";
import { pacer } from "../pace.ts";
import type { BlobCache } from "./caches.ts";

/** Part of the stored format: a snapshot is counted and uncounted in the same batches. */
const KEYS_PER_COMMAND = 500;
/** For a content that no snapshot has named yet. */
const UNNAMED_SECONDS = 24 * 3600;
/** Longer than it takes to read a repository, whose contents are stored before its snapshot can be named. */
const LOADING_SECONDS = 900;

/** `users` counts the snapshots that name each content. `counted` has a ticket for each batch, so none counts twice. */
const PRELUDE = `
local users, counted, loading = unpack(KEYS, 1, 3)
local function hash_of(key) return string.sub(key, -64) end`;

const PUT = `${PRELUDE}
if ARGV[1] == "loading" then redis.call("SET", loading, 1, "EX", ${LOADING_SECONDS}) end
for i = 4, #KEYS do
  redis.call("SET", KEYS[i], ARGV[i - 2])
  if redis.call("HEXISTS", users, hash_of(KEYS[i])) == 0 then redis.call("EXPIRE", KEYS[i], ${UNNAMED_SECONDS}) end
end`;

/** Answers each blob's size, from its gzip trailer, or -1 for one that is not there. */
const COUNT = `${PRELUDE}
local is_new, sizes = redis.call("SADD", counted, ARGV[1]) == 1, {}
for i = 4, #KEYS do
  if is_new then
    redis.call("HINCRBY", users, hash_of(KEYS[i]), 1)
    redis.call("PERSIST", KEYS[i])
  end
  local trailer = redis.call("GETRANGE", KEYS[i], -4, -1)
  sizes[i - 3] = #trailer == 4 and struct.unpack("<I4", trailer) or -1
end
return sizes`;

/** An expiry that is not positive deletes at once. */
const UNCOUNT = `${PRELUDE}
if redis.call("SREM", counted, ARGV[1]) == 0 then return end
local linger = redis.call("PTTL", loading)
for i = 4, #KEYS do
  if redis.call("HINCRBY", users, hash_of(KEYS[i]), -1) <= 0 then
    redis.call("HDEL", users, hash_of(KEYS[i]))
    redis.call("PEXPIRE", KEYS[i], linger)
  end
end`;

/** Files' contents by hash, gzipped in Redis and plain in this process's cache. Each stays while a snapshot names it. */
export class BlobStore {
  readonly #redis: Redis;
  readonly #keyPrefix: string;
  readonly #cache: BlobCache;

  constructor(redis: Redis, keyPrefix: string, cache: BlobCache) {
    this.#redis = redis;
    this.#keyPrefix = keyPrefix;
    this.#cache = cache;
  }

  /** Stores compressed blobs that are known to match their hashes. `loading`: their snapshot is yet to be named. */
  async put(blobs: Map<string, Buffer>, stage: "loading" | "named"): Promise<void> {
    const commands = bySlot(blobs.keys()).map((hashes) =>
      this.#eval(PUT, hashes, [stage, ...hashes.flatMap((hash) => blobs.get(hash) ?? [])]),
    );
    await Promise.all(commands);
  }

  /** Keeps these blobs for one life of a snapshot, also those still to come. Answers the sizes of the stored ones. */
  async count(life: string, wanted: Iterable<string>): Promise<Map<string, number>> {
    const found = new Map<string, number>();
    // All at once, so that a Redis that syncs each write to disk does it once.
    const commands = bySlot(wanted).map(async (hashes, batch) => {
      const sizes = await this.#eval(COUNT, hashes, [`${life}.${batch}`]);
      for (const [index, size] of (sizes as number[]).entries())
        if (size >= 0) found.set(hashes[index] as string, size);
    });
    await Promise.all(commands);
    return found;
  }

  /** Undoes `count`, and deletes what no other snapshot names. Twice is harmless. */
  async uncount(life: string, wanted: Iterable<string>): Promise<void> {
    await Promise.all(bySlot(wanted).map((hashes, batch) => this.#eval(UNCOUNT, hashes, [`${life}.${batch}`])));
  }

  /** The contents of those that are stored. */
  async read(wanted: readonly string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    for (const hash of wanted) {
      const cached = this.#cache.get(hash);
      if (cached) found.set(hash, cached);
    }
    const groups = bySlot(wanted.filter((hash) => !found.has(hash)));
    const replies = (await Promise.all(groups.map((hashes) => this.#redis.mgetBuffer(this.#keys(hashes))))).flat();
    for (const [index, hash] of groups.flat().entries()) {
      const compressed = replies[index];
      if (!compressed) continue;
      const bytes = await decompress(compressed);
      this.#cache.set(hash, bytes);
      found.set(hash, bytes);
    }
    return found;
  }

  #eval(lua: string, hashes: string[], args: (string | Buffer)[]): Promise<unknown> {
    const slot = `${this.#keyPrefix}:blobs:{${tagOf(hashes[0] ?? "")}}`;
    const keys = [`${slot}:users`, `${slot}:counted`, `${slot}:loading`, ...this.#keys(hashes)];
    return this.#redis.eval(lua, keys.length, ...keys, ...args);
  }

  #keys(hashes: string[]): string[] {
    return hashes.map((hash) => `${this.#keyPrefix}:blob:{${tagOf(hash)}}:${hash}`);
  }
}

/** Sixteen hash tags spread blobs over a cluster, and still let one command take many keys. */
const tagOf = (hash: string): string => hash.charAt(0);

/** The distinct hashes, in groups that one command can take. */
function bySlot(hashes: Iterable<string>): string[][] {
  const groups: string[][] = [];
  const filling = new Map<string, string[]>();
  for (const hash of new Set(hashes)) {
    const group = filling.get(tagOf(hash));
    if (group && group.length < KEYS_PER_COMMAND) {
      group.push(hash);
    } else {
      const started = [hash];
      filling.set(tagOf(hash), started);
      groups.push(started);
    }
  }
  return groups;
}

/** A batch's compressed blobs. Throws an `InputError` unless each is what its hash says. */
export async function checkedBlobs(batch: BlobBatch): Promise<Map<string, Buffer>> {
  const entries = Object.entries(batch.blobs);
  const tooMuch = `a batch holds at most ${BATCH_LIMITS.blobs} files and ${megabytes(BATCH_LIMITS.bytes)} before compression`;
  if (entries.length > BATCH_LIMITS.blobs) throw InputError.at("blobs", tooMuch, "invalid_blob");
  const blobs = new Map<string, Buffer>();
  const pace = pacer();
  let room: number = BATCH_LIMITS.bytes;
  for (const [hash, base64] of entries) {
    const compressed = Buffer.from(base64, "base64");
    const refuse = (problem: string): never => {
      throw InputError.at(`blobs.${hash}`, problem, "invalid_blob");
    };
    if (compressed.length < 18 || compressed.readUInt16BE() !== 0x1f8b) refuse("is not base64 of gzip data");
    room -= statedSize(compressed);
    if (room < 0) refuse(`is cut short or too large: ${tooMuch}`);
    const bytes = await decompress(compressed).catch((error: Error) => refuse(`is broken gzip data: ${error.message}`));
    if (sha256(bytes) !== hash) refuse("does not match its hash, which is taken before compression");
    blobs.set(hash, compressed);
    await pace();
  }
  return blobs;
}
