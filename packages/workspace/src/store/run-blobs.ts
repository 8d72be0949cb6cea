import { BATCH_LIMITS, type FileRef } from "@tutti/contract";
import { inBatches } from "../bytes.ts";
import type { BlobCache } from "./caches.ts";

/** Where a run keeps bytes, for as long as it is kept itself. */
export type Shelf = {
  put(hash: string, bytes: Buffer): Promise<void>;
  get(hashes: string[]): Promise<(Buffer | undefined)[]>;
};

/** The contents that one run wrote, behind this process's cache. */
export class RunBlobs {
  readonly #shelf: Shelf;
  readonly #cache: BlobCache;

  constructor(shelf: Shelf, cache: BlobCache) {
    this.#shelf = shelf;
    this.#cache = cache;
  }

  async put(hash: string, bytes: Buffer): Promise<void> {
    await this.#shelf.put(hash, bytes);
    this.#remember(hash, bytes);
  }

  async read(files: readonly Pick<FileRef, "hash" | "size">[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    for (const { hash } of files) {
      const cached = this.#cache.get(hash);
      if (cached) found.set(hash, cached);
    }
    const uncached = files.filter(({ hash }) => !found.has(hash));
    for (const batch of inBatches(uncached, BATCH_LIMITS)) {
      const contents = await this.#shelf.get(batch.map(({ hash }) => hash));
      for (const [index, { hash }] of batch.entries()) {
        const bytes = contents[index];
        if (!bytes) throw new Error(`The content ${hash} is in neither the snapshot nor the run.`);
        this.#remember(hash, bytes);
        found.set(hash, bytes);
      }
    }
    return found;
  }

  /** A copy, because the buffer may be reused, or be a view that keeps a far larger one alive. */
  #remember(hash: string, bytes: Buffer): void {
    this.#cache.set(hash, Buffer.from(bytes));
  }
}
