import { BATCH_LIMITS, type BlobBatch, InputError } from "@tutti/contract";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { decompress, megabytes, sha256, statedSize } from "../bytes.ts";
import { pacer } from "../pace.ts";

const CACHE_BYTES = 256 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 400;
const KEYS_PER_COMMAND = 500;

const PUT = `for i, key in ipairs(KEYS) do redis.call("SET", key, ARGV[i + 1], "EX", ARGV[1]) end`;

/** Answers each blob's size, from its gzip trailer, or -1 for one that is not there. */
const RENEW = `
local sizes = {}
for i, key in ipairs(KEYS) do
  local found = redis.call("EXPIRE", key, ARGV[1]) == 1
  sizes[i] = found and struct.unpack("<I4", redis.call("GETRANGE", key, -4, -1)) or -1
end
return sizes`;

export type BlobCache = LRUCache<string, Buffer>;

export const blobCache = (): BlobCache =>
  new LRUCache({ maxSize: CACHE_BYTES, sizeCalculation: (bytes) => bytes.length + ENTRY_OVERHEAD_BYTES });

/** Files' contents by hash, gzipped in Redis and plain in this process's cache. */
export class BlobStore {
  readonly #redis: Redis;
  readonly #keyPrefix: string;
  readonly #lifeSeconds: number;
  readonly #cache: BlobCache;

  constructor(redis: Redis, keyPrefix: string, lifeSeconds: number, cache: BlobCache) {
    this.#redis = redis;
    this.#keyPrefix = keyPrefix;
    this.#lifeSeconds = lifeSeconds;
    this.#cache = cache;
  }

  /** Stores compressed blobs that are known to match their hashes. */
  async put(blobs: Map<string, Buffer>): Promise<void> {
    const commands = bySlot(blobs.keys()).map((hashes) => {
      const contents = hashes.flatMap((hash) => blobs.get(hash) ?? []);
      return this.#redis.eval(PUT, hashes.length, ...this.#keys(hashes), this.#lifeSeconds, ...contents);
    });
    await Promise.all(commands);
  }

  /** Renews the blobs that are stored, and answers their sizes. */
  async renew(wanted: Iterable<string>): Promise<Map<string, number>> {
    const found = new Map<string, number>();
    // All at once, so that a Redis that syncs each write to disk does it once.
    const commands = bySlot(wanted).map(async (hashes) => {
      const sizes = await this.#redis.eval(RENEW, hashes.length, ...this.#keys(hashes), this.#lifeSeconds);
      for (const [index, size] of (sizes as number[]).entries())
        if (size >= 0) found.set(hashes[index] as string, size);
    });
    await Promise.all(commands);
    return found;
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
