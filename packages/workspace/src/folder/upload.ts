import type { BlobBatch, SnapshotManifest, SnapshotUpload } from "@tutti/contract";
import { type Skipped, snapshotFolder } from "./snapshot.ts";

export type SnapshotApi = {
  putManifest(manifest: SnapshotManifest): Promise<SnapshotUpload>;
  putBlobs(batch: BlobBatch): Promise<void>;
};
export type UploadedFolder = { id: string; files: number; skipped: Skipped[] };

/** One round is enough, unless the server loses a blob meanwhile. */
const MOST_ROUNDS = 3;

/** Sends what the server lacks. A folder that it already holds costs one request. */
export async function uploadFolder(dir: string, api: SnapshotApi): Promise<UploadedFolder> {
  const snapshot = await snapshotFolder(dir);
  for (let round = 0; ; round += 1) {
    const { manifest } = snapshot;
    const { id, missing } = await api.putManifest(manifest);
    if (missing.length === 0) return { id, files: manifest.files.length, skipped: snapshot.skipped };
    if (round === MOST_ROUNDS) {
      throw new Error(`The server keeps losing uploaded files. Check that its Redis has room and evicts nothing.`);
    }
    for await (const batch of snapshot.batches(missing)) await api.putBlobs(batch);
  }
}
