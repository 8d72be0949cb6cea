import { BATCH_LIMITS, type FileRef } from "@tutti/contract";
import type { Redis } from "ioredis";
import { compress, decompress, inBatches } from "../bytes.ts";
import type { BlobCache } from "./blobs.ts";

/** Bytes that a run stored, or that `makePatch` kept for it. Works after the snapshot has expired. */
export async function readRunBlob(redis: Redis, runBlobsKey: string, hash: string): Promise<Buffer | undefined> {
  const compressed = await redis.hgetBuffer(runBlobsKey, hash);
  return compressed ? decompress(compressed) : undefined;
}

/** The contents that one run wrote, gzipped in one hash. */
export class RunBlobs {
  readonly #redis: Redis;
  readonly #key: string;
  readonly #cache: BlobCache;

  constructor(redis: Redis, key: string, cache: BlobCache) {
    this.#redis = redis;
    this.#key = key;
    this.#cache = cache;
  }

  async put(hash: string, bytes: Buffer): Promise<void> {
    await this.#redis.hset(this.#key, hash, await compress(bytes));
    // A copy, because the caller's buffer may be reused, or be a view that keeps a far larger one alive.
    this.#cache.set(hash, Buffer.from(bytes));
  }

  async read(files: readonly Pick<FileRef, "hash" | "size">[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    for (const { hash } of files) {
      const cached = this.#cache.get(hash);
      if (cached) found.set(hash, cached);
    }
    const uncached = files.filter(({ hash }) => !found.has(hash));
    for (const batch of inBatches(uncached, BATCH_LIMITS)) {
      const replies = await this.#redis.hmgetBuffer(this.#key, ...batch.map(({ hash }) => hash));
      for (const [index, { hash }] of batch.entries()) {
        const compressed = replies[index];
        if (!compressed) throw new Error(`The content ${hash} is in neither the snapshot nor ${this.#key}.`);
        const bytes = await decompress(compressed);
        this.#cache.set(hash, bytes);
        found.set(hash, bytes);
      }
    }
    return found;
  }
}
