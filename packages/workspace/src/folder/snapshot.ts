import { BATCH_LIMITS, type BlobBatch, LIMITS, type SnapshotFile, type SnapshotManifest } from "@tutti/contract";
import { compress, megabytes, sha256 } from "../bytes.ts";
import { pacer } from "../pace.ts";
import { readEntry, statsIfAny } from "./entry.ts";
import { Memo } from "./memo.ts";
import { realFolder } from "./real-folder.ts";
import { tooLarge } from "./too-large.ts";
import { type Skipped, walkFolder } from "./walk.ts";

export type { Skipped };

/** This much stays in memory from the first reading. A folder that fits is read once. */
const HELD_BYTES = 32 * 2 ** 20;
/** Fewer than the server takes, so that it can start early. */
const BATCH_BLOBS = BATCH_LIMITS.blobs / 2;

export type FolderSnapshot = {
  readonly manifest: SnapshotManifest;
  /** Secrets, and what is oversized or unreadable. Ignored files are not listed. */
  readonly skipped: Skipped[];
  /**
   * Reads again the files that are not held. One that has changed is sent as it is now and `manifest` follows it, so
   * that even a file that never stops changing is uploaded. Take `manifest` anew afterwards.
   */
  batches(hashes: readonly string[]): AsyncIterable<BlobBatch>;
};

/**
 * The folder as it is on disk, without ignored files and secrets. Throws an `InputError` for one past the limits.
 * `memos` is a private folder in which to remember hashes from one snapshot to the next.
 */
export async function snapshotFolder(dir: string, memos?: string): Promise<FolderSnapshot> {
  const root = realFolder(dir);
  const { paths, skipped } = await walkFolder(root);
  checkManifestSize(root, paths);
  const files = new Map<string, SnapshotFile>();
  const held = new Map<string, Buffer>();
  const memo = memos === undefined ? undefined : Memo.open(memos, root);
  const pace = pacer();

  function record(path: string): { hash: string; bytes: Buffer } | undefined {
    const entry = readEntry(root, path);
    if (!entry || "reason" in entry) {
      files.delete(path);
      if (entry) skipped.push({ path, reason: entry.reason });
      return undefined;
    }
    const { bytes, mode, stats } = entry;
    const hash = sha256(bytes);
    const file = { path, hash, size: bytes.length, ...(mode && { mode }) };
    files.set(path, file);
    if (stats) memo?.note(file, stats);
    return { hash, bytes };
  }

  async function* batches(hashes: readonly string[]): AsyncGenerator<BlobBatch> {
    const wanted = new Set(hashes);
    let batch = emptyBatch();
    for (const file of files.values()) {
      if (!wanted.has(file.hash)) continue;
      const bytes = held.get(file.hash);
      const blob = bytes ? { hash: file.hash, bytes } : record(file.path);
      if (!blob) continue;
      if (batch.count === BATCH_BLOBS || batch.bytes + blob.bytes.length > BATCH_LIMITS.bytes) {
        yield { blobs: batch.blobs };
        batch = emptyBatch();
      }
      wanted.delete(blob.hash);
      batch.blobs[blob.hash] = (await compress(blob.bytes)).toString("base64");
      batch.count += 1;
      batch.bytes += blob.bytes.length;
      await pace();
    }
    if (batch.count > 0) yield { blobs: batch.blobs };
  }

  let room = HELD_BYTES;
  let total = 0;
  for (const path of paths) {
    const known = memo?.recall(path);
    if (known) files.set(path, known);
    const blob = known ? undefined : record(path);
    total += files.get(path)?.size ?? 0;
    checkSize(root, total);
    if (blob && room >= 0) {
      room -= blob.bytes.length;
      if (room >= 0) held.set(blob.hash, blob.bytes);
      else await checkTotalSize(root, paths);
    }
    await pace();
  }
  memo?.save();
  return {
    get manifest() {
      return { files: [...files.values()] };
    },
    skipped,
    batches,
  };
}

const emptyBatch = (): BlobBatch & { count: number; bytes: number } => ({ blobs: {}, count: 0, bytes: 0 });

/** What a manifest's entry takes as JSON, besides its path. */
const ENTRY_BYTES = 125;

function checkManifestSize(root: string, paths: string[]): void {
  const bytes = paths.reduce((sum, path) => sum + Buffer.byteLength(path) + ENTRY_BYTES, 0);
  if (bytes > LIMITS.requestBytes) throw tooLarge(root, "more files than one request can list");
}

/** Reads no file, so that the refusal is quick. */
async function checkTotalSize(root: string, paths: string[]): Promise<void> {
  const pace = pacer();
  let bytes = 0;
  for (const path of paths) {
    const size = statsIfAny(`${root}/${path}`)?.size ?? 0;
    if (size <= LIMITS.fileBytes) bytes += size;
    checkSize(root, bytes);
    await pace();
  }
}

function checkSize(root: string, bytes: number): void {
  if (bytes > LIMITS.snapshotBytes) throw tooLarge(root, `more than ${megabytes(LIMITS.snapshotBytes)}`);
}
