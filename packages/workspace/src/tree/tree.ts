import { type Edit, type FileRef, InputError, LIMITS } from "@tutti/contract";
import { megabytes, sha256 } from "../bytes.ts";
import { byPath } from "../paths/names.ts";
import type { StoredFile } from "../store/manifest.ts";
import type { RunBlobs } from "../store/run-blobs.ts";
import { hashOf, type Snapshot } from "../store/snapshot.ts";
import { readersOf, type Workspace } from "../workspace.ts";
import { fileRef, isSameFile } from "./file-ref.ts";
import { Layout } from "./layout.ts";

/** A snapshot plus edits. Immutable. Its `id` is equal for equal edits, and the snapshot's own when there is none. */
export interface Tree extends Workspace {
  readonly snapshot: string;
  /** Against the snapshot, sorted, with none that changes nothing. */
  readonly edits: readonly Edit[];
  fileOf(path: string): FileRef | undefined;
  /** The buffers are shared with a cache: do not write to them. */
  readBytes(files: readonly FileRef[]): Promise<Buffer[]>;
  /** Keeps the bytes with the run, for good. Throws an `InputError` past `LIMITS.fileBytes`. */
  store(bytes: Buffer, mode?: FileRef["mode"]): Promise<FileRef>;
  /**
   * Costs as much as the edits, however large the snapshot. Throws if no disk could hold the result, so ask
   * `whyNotWritable` about each new path first, of the tree that has the deletions already.
   */
  with(edits: readonly Pick<Edit, "path" | "after">[]): Tree;
  /** What turns `base`, a tree on the same snapshot, into this one. */
  editsSince(base: Tree): Edit[];
  /** A clause that starts with the path, for a model to read. */
  whyNotWritable(path: string): string | undefined;
  /** The files that cannot be there together with a file at `path`: one that is its folder, or those inside it. */
  inTheWayOf(path: string): string[];
}

export function treeOf(snapshot: Snapshot, blobs: RunBlobs, layout = new Layout(snapshot, new Map())): Tree {
  const { edited } = layout;
  let id = edited.size === 0 ? snapshot.id : undefined;

  function fileOf(path: string): FileRef | undefined {
    const edit = edited.get(path);
    return edit ? (edit.after ?? undefined) : snapshot.fileOf(path);
  }

  function get(path: string): StoredFile | undefined {
    const edit = edited.get(path);
    if (!edit) return snapshot.files.get(path);
    return edit.after ? { path, ...edit.after } : undefined;
  }

  async function read(files: readonly (FileRef | StoredFile)[]): Promise<Buffer[]> {
    const wanted = files.map((file) => ({ hash: "text" in file ? hashOf(file) : file.hash, size: file.size }));
    const originals = wanted.map(({ hash }) => snapshot.withHash(hash));
    const [old, written] = await Promise.all([
      snapshot.read(originals.filter((file) => file !== undefined)),
      blobs.read(wanted.filter((_, index) => !originals[index])),
    ]);
    let next = 0;
    return wanted.map(({ hash }, index) => (originals[index] ? old[next++] : written.get(hash)) as Buffer);
  }

  return {
    ...readersOf({ get, read: edited.size === 0 ? snapshot.read : read }),
    get id() {
      id ??= sha256(JSON.stringify([snapshot.id, layout.edits]));
      return id;
    },
    get paths() {
      return layout.paths;
    },
    snapshot: snapshot.id,
    edits: layout.edits,
    fileOf,
    readBytes: read,
    whyNotWritable: (path) => layout.whyNotWritable(path),
    inTheWayOf: (path) => [...layout.inTheWayOf(path)],

    async store(bytes, mode) {
      if (bytes.length > LIMITS.fileBytes) {
        throw InputError.at("", `A file holds at most ${megabytes(LIMITS.fileBytes)}.`, "file_too_large");
      }
      const hash = sha256(bytes);
      await blobs.put(hash, bytes);
      return fileRef(hash, bytes.length, mode);
    },

    with(edits) {
      const next = new Map(edited);
      for (const { path, after } of edits) {
        const before = snapshot.fileOf(path) ?? null;
        if (isSameFile(before, after)) next.delete(path);
        else next.set(path, { path, before, after: after && fileRef(after.hash, after.size, after.mode) });
      }
      const nextLayout = new Layout(snapshot, next);
      for (const { path } of edits) {
        const problem = nextLayout.isFile(path) && !layout.isFile(path) && nextLayout.whyImpossible(path);
        if (problem) throw new Error(`These edits make no tree: ${problem}.`);
      }
      return treeOf(snapshot, blobs, nextLayout);
    },

    editsSince(base) {
      if (base.snapshot !== snapshot.id) throw new Error("Only trees on one snapshot can be compared.");
      const paths = new Set([...base.edits, ...layout.edits].map(({ path }) => path));
      return [...paths]
        .map((path) => ({ path, before: base.fileOf(path) ?? null, after: fileOf(path) ?? null }))
        .filter(({ before, after }) => !isSameFile(before, after))
        .sort(byPath);
    },
  };
}
