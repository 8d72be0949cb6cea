import { BATCH_LIMITS, type BlobBatch, type SnapshotManifest, type SnapshotUpload } from "@tutti/contract";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import { compress, decompress, inBatches, sha256 } from "../bytes.ts";
import { pacer } from "../pace.ts";
import { type Tree, treeOf } from "../tree/tree.ts";
import type { Workspace } from "../workspace.ts";
import { BlobStore, blobCache, checkedBlobs } from "./blobs.ts";
import { checkedTree, type InlineFile, refusal, type StoredFile } from "./manifest.ts";
import { MissingSnapshotError } from "./missing.ts";
import { RunBlobs, type Shelf } from "./run-blobs.ts";
import { Snapshot } from "./snapshot.ts";

const HOUR = 3600;
/**
 * A record's time to live also tells its state. Only one that was just found whole gets more than `KEPT`, so for the
 * next hour a single `TTL` command stands in for checking and renewing every blob.
 */
const KEPT = 7 * 24 * HOUR;
const RENEWED = KEPT + HOUR;
const UNFINISHED = 24 * HOUR;

const MOST_INLINE_BYTES = 64 * 1024;

/** A snapshot's id is the hash of this, as JSON. */
type SnapshotRecord = { format: 1; files: StoredFile[] };

/** Immutable, content-addressed workspaces in Redis. Make one for each process: it holds the caches. */
export class SnapshotStore {
  readonly #redis: Redis;
  readonly #keyPrefix: string;
  readonly #blobs: BlobStore;
  readonly #cache = blobCache();
  /** Sized by the records' JSON; the objects take two or three times that. */
  readonly #opened = new LRUCache<string, Snapshot>({ max: 512, maxSize: 48 * 2 ** 20 });
  readonly #opening = new Map<string, Promise<Snapshot>>();

  constructor(redis: Redis, keyPrefix: string) {
    this.#redis = redis;
    this.#keyPrefix = keyPrefix;
    this.#blobs = new BlobStore(redis, keyPrefix, RENEWED, this.#cache);
  }

  /** Stores an inline workspace, whole and retained. A small one takes one command. */
  async putFiles(texts: Record<string, string>): Promise<string> {
    const inline = await checkedTree(
      Object.entries(texts).map(([path, text]) => ({ path, size: Buffer.byteLength(text), text })),
    );
    const isSmall = inline.reduce((bytes, file) => bytes + file.size, 0) <= MOST_INLINE_BYTES;
    const files = isSmall ? inline : await this.#moveToBlobs(inline);
    const { id, json } = encode(files);
    await this.#redis.set(this.#key(id), await compress(json), "EX", RENEWED);
    this.#remember(id, files, json.length);
    return id;
  }

  async putManifest(manifest: SnapshotManifest): Promise<SnapshotUpload> {
    // Rebuilt, so that the id does not depend on the order of the caller's fields.
    const files = await checkedTree(manifest.files.map(({ path, hash, size, mode }) => ({ path, hash, size, mode })));
    const { id, json } = encode(files);
    if ((await this.#redis.ttl(this.#key(id))) > KEPT) return { id, missing: [] };
    const missing = await this.#renewBlobs(files);
    const record = await compress(json);
    if (missing.length === 0) await this.#redis.set(this.#key(id), record, "EX", RENEWED);
    else await this.#redis.set(this.#key(id), record, "EX", UNFINISHED, "NX");
    return { id, missing };
  }

  async putBlobs(batch: BlobBatch): Promise<void> {
    await this.#blobs.put(await checkedBlobs(batch));
  }

  /** For contents that this process has read itself. Answers their hashes. */
  async putContents(contents: readonly Buffer[]): Promise<string[]> {
    const hashes: string[] = [];
    const blobs = new Map<string, Buffer>();
    const pace = pacer();
    for (const bytes of contents) {
      const hash = sha256(bytes);
      hashes.push(hash);
      blobs.set(hash, await compress(bytes));
      await pace();
    }
    await this.#blobs.put(blobs);
    return hashes;
  }

  /** Whether the snapshot is whole. If so, it is kept for 7 days from now. */
  async retain(id: string): Promise<boolean> {
    if ((await this.#redis.ttl(this.#key(id))) > KEPT) return true;
    const record = await this.#readRecord(id);
    if (!record || (await this.#renewBlobs(record.files)).length > 0) return false;
    return (await this.#redis.expire(this.#key(id), RENEWED)) === 1;
  }

  /** Throws a `MissingSnapshotError`, as does reading a file whose content is gone. */
  async open(id: string): Promise<Workspace> {
    return (await this.#open(id)).workspace;
  }

  /** The snapshot, ready for edits. What they hold is kept on the run's `shelf`. */
  async openTree(id: string, shelf: Shelf): Promise<Tree> {
    return treeOf(await this.#open(id), new RunBlobs(shelf, this.#cache));
  }

  async #open(id: string): Promise<Snapshot> {
    const known = this.#opened.get(id) ?? this.#opening.get(id);
    if (known) return known;
    const opening = this.#load(id).finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  async #load(id: string): Promise<Snapshot> {
    const record = await this.#readRecord(id);
    if (!record) throw new MissingSnapshotError(id);
    return this.#remember(id, record.files, record.bytes);
  }

  #remember(id: string, files: StoredFile[], size: number): Snapshot {
    const snapshot = new Snapshot(id, files, (wanted) => this.#readFiles(id, wanted));
    this.#opened.set(id, snapshot, { size });
    return snapshot;
  }

  async #readRecord(id: string): Promise<{ files: StoredFile[]; bytes: number } | undefined> {
    const compressed = await this.#redis.getBuffer(this.#key(id));
    if (!compressed) return undefined;
    const json = await decompress(compressed);
    const { format, files }: SnapshotRecord = JSON.parse(json.toString());
    if (format !== 1) throw new Error(`Snapshot ${id} has format ${format}, from a newer Tutti. Upgrade this service.`);
    return { files, bytes: json.length };
  }

  async #readFiles(id: string, files: readonly StoredFile[]): Promise<Buffer[]> {
    const blobs = await this.#blobs.read(hashesOf(files));
    const contents: Buffer[] = [];
    for (const file of files) {
      const bytes = "text" in file ? Buffer.from(file.text) : blobs.get(file.hash);
      if (!bytes) {
        // No longer known to be whole, so the next upload checks every blob and mends it.
        await this.#redis.expire(this.#key(id), UNFINISHED);
        throw new MissingSnapshotError(id, file.path);
      }
      contents.push(bytes);
    }
    return contents;
  }

  /** Answers the hashes that are missing. */
  async #renewBlobs(files: StoredFile[]): Promise<string[]> {
    const sizes = await this.#blobs.renew(hashesOf(files));
    const missing = new Set<string>();
    for (const file of files) {
      if ("text" in file) continue;
      const size = sizes.get(file.hash);
      if (size === undefined) missing.add(file.hash);
      else if (size !== file.size) throw refusal(file.path, `is listed with ${file.size} bytes, but holds ${size}`);
    }
    return [...missing];
  }

  async #moveToBlobs(inline: InlineFile[]): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    for (const batch of inBatches(inline, BATCH_LIMITS)) {
      const hashes = await this.putContents(batch.map(({ text }) => Buffer.from(text)));
      files.push(...batch.map(({ path, size }, index) => ({ path, hash: hashes[index] as string, size })));
    }
    return files;
  }

  #key(id: string): string {
    return `${this.#keyPrefix}:snapshot:${id}`;
  }
}

function encode(files: StoredFile[]): { id: string; json: Buffer } {
  const json = Buffer.from(JSON.stringify({ format: 1, files } satisfies SnapshotRecord));
  return { id: sha256(json), json };
}

const hashesOf = (files: readonly StoredFile[]): string[] =>
  files.filter((file) => "hash" in file).map((file) => file.hash);
