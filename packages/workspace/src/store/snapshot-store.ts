import { BATCH_LIMITS, type BlobBatch, type SnapshotManifest, type SnapshotUpload } from "@tutti/contract";
import type { Redis } from "ioredis";
import { compress, inBatches, sha256 } from "../bytes.ts";
import { pacer } from "../pace.ts";
import { type Tree, treeOf } from "../tree/tree.ts";
import type { Workspace } from "../workspace.ts";
import { BlobStore, checkedBlobs } from "./blobs.ts";
import { type BlobCache, Caches, type SnapshotCache } from "./caches.ts";
import { Holds } from "./holds.ts";
import { checkedTree, decodeFiles, encodeFiles, hashesOf, type StoredFile } from "./manifest.ts";
import { MissingSnapshotError } from "./missing.ts";
import { Records } from "./records.ts";
import { Reviews } from "./reviews.ts";
import { RunBlobs, type Shelf } from "./run-blobs.ts";
import { Snapshot } from "./snapshot.ts";

const MOST_INLINE_BYTES = 64 * 1024;

/** What the stores of one process's tenants have in common. */
type Common = { tenant: string; caches: Caches; reviews: Reviews };

/** One tenant's immutable, content-addressed workspaces in Redis. Each stays for as long as something holds it. */
export class SnapshotStore {
  readonly holds: Holds;
  readonly #records: Records;
  readonly #blobs: BlobStore;
  readonly #cache: BlobCache;
  readonly #opened: SnapshotCache;
  readonly #opening = new Map<string, Promise<Snapshot>>();

  constructor(redis: Redis, keyPrefix: string, common?: Common) {
    const { tenant = "", caches = new Caches(), reviews = new Reviews(redis, keyPrefix) } = common ?? {};
    ({ blobs: this.#cache, snapshots: this.#opened } = caches.of(tenant));
    this.#records = new Records(redis, keyPrefix);
    this.#blobs = new BlobStore(redis, keyPrefix, this.#cache);
    this.holds = new Holds({ tenant, records: this.#records, blobs: this.#blobs, reviews });
  }

  /** Stores an inline workspace, whole, for the run that is about to be created. A small one takes one round trip. */
  async putFiles(texts: Record<string, string>, runId?: string): Promise<string> {
    const inline = await checkedTree(
      Object.entries(texts).map(([path, text]) => ({ path, size: Buffer.byteLength(text), text })),
    );
    const isSmall = inline.reduce((bytes, file) => bytes + file.size, 0) <= MOST_INLINE_BYTES;
    const files: StoredFile[] = isSmall ? inline : [];
    const textOf = new Map<string, { text: string; size: number }>();
    const pace = pacer();
    for (const { path, size, text } of isSmall ? [] : inline) {
      const hash = sha256(text);
      files.push({ path, hash, size });
      textOf.set(hash, { text, size });
      await pace();
    }

    const { id, json } = encodeFiles(files);
    for (;;) {
      const missing = await this.holds.store(id, runId, files, json);
      if (missing.length === 0) break;
      for (const batch of inBatches(
        missing.flatMap((hash) => textOf.get(hash) ?? []),
        BATCH_LIMITS,
      ))
        await this.#put(
          batch.map(({ text }) => Buffer.from(text)),
          "named",
        );
    }
    this.#remember(id, files, json.length);
    return id;
  }

  async putManifest(manifest: SnapshotManifest): Promise<SnapshotUpload> {
    // Rebuilt, so that the id does not depend on the order of the caller's fields.
    const files = await checkedTree(manifest.files.map(({ path, hash, size, mode }) => ({ path, hash, size, mode })));
    const { id, json } = encodeFiles(files);
    return { id, missing: await this.holds.store(id, undefined, files, json) };
  }

  async putBlobs(batch: BlobBatch): Promise<void> {
    await this.#blobs.put(await checkedBlobs(batch), "named");
  }

  /** For contents that this process has read itself, and is about to name in a manifest. Answers their hashes. */
  putContents(contents: readonly Buffer[]): Promise<string[]> {
    return this.#put(contents, "loading");
  }

  /** Whether the snapshot is whole. If so, it is kept for the run that is about to be created. */
  retain(id: string, runId?: string): Promise<boolean> {
    return this.holds.take(id, runId);
  }

  /** Throws a `MissingSnapshotError`, as does reading a file whose content is gone. */
  async open(id: string): Promise<Workspace> {
    return (await this.#open(id)).workspace;
  }

  /** The snapshot, ready for edits. What they hold is kept on the run's `shelf`. */
  async openTree(id: string, shelf: Shelf): Promise<Tree> {
    return treeOf(await this.#open(id), new RunBlobs(shelf, this.#cache));
  }

  async #put(contents: readonly Buffer[], stage: "loading" | "named"): Promise<string[]> {
    const hashes: string[] = [];
    const blobs = new Map<string, Buffer>();
    const pace = pacer();
    for (const bytes of contents) {
      const hash = sha256(bytes);
      hashes.push(hash);
      blobs.set(hash, await compress(bytes));
      await pace();
    }
    await this.#blobs.put(blobs, stage);
    return hashes;
  }

  async #open(id: string): Promise<Snapshot> {
    const known = this.#opened.get(id) ?? this.#opening.get(id);
    if (known) return known;
    const opening = this.#load(id).finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  async #load(id: string): Promise<Snapshot> {
    const stored = await this.#records.files(id);
    if (!stored) throw new MissingSnapshotError(id);
    const { files, bytes } = await decodeFiles(id, stored);
    return this.#remember(id, files, bytes);
  }

  #remember(id: string, files: StoredFile[], size: number): Snapshot {
    const snapshot = new Snapshot(id, files, (wanted) => this.#readFiles(id, wanted));
    this.#opened.set(snapshot, size);
    return snapshot;
  }

  async #readFiles(id: string, files: readonly StoredFile[]): Promise<Buffer[]> {
    const blobs = await this.#blobs.read(hashesOf(files));
    const contents: Buffer[] = [];
    for (const file of files) {
      const bytes = "text" in file ? Buffer.from(file.text) : blobs.get(file.hash);
      if (!bytes) {
        // So that the next upload checks every blob, and mends it.
        await this.#records.markBroken(id);
        throw new MissingSnapshotError(id, file.path);
      }
      contents.push(bytes);
    }
    return contents;
  }
}
