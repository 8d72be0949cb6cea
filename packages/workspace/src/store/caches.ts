import { LRUCache } from "lru-cache";
import type { Snapshot } from "./snapshot.ts";

const BLOB_BYTES = 256 * 2 ** 20;
const ENTRY_OVERHEAD_BYTES = 400;
/** Snapshots are sized by their records' JSON; the objects take two or three times that. */
const SNAPSHOT_BYTES = 48 * 2 ** 20;

export type BlobCache = { get(hash: string): Buffer | undefined; set(hash: string, bytes: Buffer): void };
export type SnapshotCache = { get(id: string): Snapshot | undefined; set(snapshot: Snapshot, size: number): void };

/** One bound on memory for the whole process. Each owner finds only what it put there itself. */
export class Caches {
  readonly #blobs: LRUCache<string, Buffer>;
  readonly #snapshots = new LRUCache<string, Snapshot>({ max: 512, maxSize: SNAPSHOT_BYTES });

  constructor(blobBytes = BLOB_BYTES) {
    this.#blobs = new LRUCache({ maxSize: blobBytes, sizeCalculation: (bytes) => bytes.length + ENTRY_OVERHEAD_BYTES });
  }

  of(owner: string): { blobs: BlobCache; snapshots: SnapshotCache } {
    return {
      blobs: {
        get: (hash) => this.#blobs.get(`${hash} ${owner}`),
        set: (hash, bytes) => this.#blobs.set(`${hash} ${owner}`, bytes),
      },
      snapshots: {
        get: (id) => this.#snapshots.get(`${id} ${owner}`),
        set: (snapshot, size) => this.#snapshots.set(`${snapshot.id} ${owner}`, snapshot, { size }),
      },
    };
  }
}
