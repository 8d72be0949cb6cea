import { quoted } from "../paths/names.ts";

/** A snapshot, or the content of one of its files, is not in Redis. Trying again will not help; uploading will. */
export class MissingSnapshotError extends Error {
  readonly code = "snapshot_missing";

  constructor(id: string, path?: string) {
    const subject = path === undefined ? `Snapshot ${id}` : `The content of ${quoted(path)} in snapshot ${id}`;
    super(
      `${subject} is not stored: nothing has used it for too long, its runs were deleted, or its upload never finished. Upload the workspace again.`,
    );
    this.name = "MissingSnapshotError";
  }
}
