import { type BlobBatch, LIMITS, type SnapshotManifest, type SnapshotUpload } from "@tutti/contract";
import { type FolderSnapshot, type Skipped, snapshotFolder } from "./snapshot.ts";

export type SnapshotApi = {
  putManifest(manifest: SnapshotManifest): Promise<SnapshotUpload>;
  putBlobs(batch: BlobBatch): Promise<void>;
};
export type UploadedFolder = { id: string; files: number; skipped: Skipped[] };

export type FolderWorkspace = { snapshot: string; leftOut: string[] };

/** As a request's `workspace`. */
export const workspaceOf = ({ id, skipped }: UploadedFolder): FolderWorkspace => ({
  snapshot: id,
  leftOut: skipped.slice(0, LIMITS.listItems).map(({ path }) => path),
});

/** One round is enough, unless the server loses a blob meanwhile. */
const MOST_ROUNDS = 3;

const BATCHES_IN_FLIGHT = 3;

export const uploadFolder = async (dir: string, api: SnapshotApi, memos?: string): Promise<UploadedFolder> =>
  uploadSnapshot(await snapshotFolder(dir, memos), api);

/** Sends what the server lacks. A folder that it already holds costs one request. */
export async function uploadSnapshot(snapshot: FolderSnapshot, api: SnapshotApi): Promise<UploadedFolder> {
  for (let round = 0; ; round += 1) {
    const { manifest } = snapshot;
    const { id, missing } = await api.putManifest(manifest);
    if (missing.length === 0) return { id, files: manifest.files.length, skipped: snapshot.skipped };
    if (round === MOST_ROUNDS) {
      throw new Error(`The server keeps losing uploaded files. Check that its Redis has room and evicts nothing.`);
    }
    // The senders share one source, so the next batch is compressed while the server checks the last.
    const batches = snapshot.batches(missing);
    const send = async (): Promise<void> => {
      for await (const batch of batches) await api.putBlobs(batch);
    };
    await Promise.all(Array.from({ length: BATCHES_IN_FLIGHT }, send));
  }
}
