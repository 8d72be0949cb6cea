import { z } from "zod";
import { closedObject, count } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Sha256 } from "./request.ts";

/** The most that one `BlobBatch` holds. Bytes are counted before compression. */
export const BATCH_LIMITS = { blobs: LIMITS.listItems, bytes: LIMITS.fileBytes } as const;

/** How long `POST /v1/runs` may spend on a git workspace. Node's `fetch` waits 300 s for an answer. */
export const GIT_FETCH_SECONDS = 240;

const path = z.string().max(LIMITS.pathChars).describe("From the workspace's root, with `/` between folders.");

/** A file's content and mode, wherever it lies. */
export const FileRef = closedObject({
  hash: Sha256.describe("Of the file's bytes, or of a link's target."),
  size: count.describe("In bytes, before compression."),
  mode: z.enum(["executable", "link"]).optional().describe("Left out for an ordinary file."),
});
export type FileRef = z.infer<typeof FileRef>;

export const SnapshotFile = closedObject({ path, ...FileRef.shape });
export type SnapshotFile = z.infer<typeof SnapshotFile>;

export const Edit = closedObject({
  path,
  before: FileRef.nullable().describe("Null for a new file."),
  after: FileRef.nullable().describe("Null for a deleted file."),
});
export type Edit = z.infer<typeof Edit>;

/** The answer of `GET /v1/runs/:id/changes`. */
export const RunChanges = z.object({
  edits: z.array(Edit),
  landmarks: z.array(z.string()).describe("Some of the project's other paths."),
});
export type RunChanges = z.infer<typeof RunChanges>;

/** The body of `POST /v1/snapshots`. */
export const SnapshotManifest = closedObject({ files: z.array(SnapshotFile).max(LIMITS.snapshotFiles) });
export type SnapshotManifest = z.infer<typeof SnapshotManifest>;

export const SnapshotUpload = z.object({
  id: Sha256,
  missing: z.array(Sha256).describe("Send these blobs, then the manifest again. The snapshot is usable once none is."),
});
export type SnapshotUpload = z.infer<typeof SnapshotUpload>;

/** The body of `POST /v1/snapshots/blobs`. */
export const BlobBatch = closedObject({
  blobs: z
    .record(Sha256, z.string())
    .describe(
      `Base64 of each file's gzipped bytes, by hash. At most ${BATCH_LIMITS.blobs} files and ${BATCH_LIMITS.bytes} bytes before compression.`,
    ),
});
export type BlobBatch = z.infer<typeof BlobBatch>;
