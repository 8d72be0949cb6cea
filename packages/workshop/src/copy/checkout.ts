import type { FileRef, Tree } from "@tutti/workspace";
import { pacer } from "@tutti/workspace";
import { bytesOnDisk, FolderWriter } from "../disk/files.ts";
import { keyOf, type Lease } from "../home/cache.ts";
import type { Tools } from "../tools.ts";

const BATCH = { files: 1000, bytes: 32 * 2 ** 20 };

export const withoutEdits = (tree: Tree): Tree =>
  tree.with(tree.edits.map(({ path, before }) => ({ path, after: before })));

/** The snapshot's files, in the entry's `files`. No command can write there. */
export function checkoutOf({ cache, tenant }: Tools, snapshot: Tree): Promise<Lease> {
  return cache.obtain(keyOf("checkout", tenant, snapshot.snapshot), (folder) =>
    writeFiles(new FolderWriter(folder).folder("files"), snapshot, snapshot.paths),
  );
}

/** Nothing may be at these paths yet. Answers the bytes that they take on disk. */
export async function writeFiles(root: string, tree: Tree, paths: readonly string[]): Promise<number> {
  const writer = new FolderWriter(root);
  const pace = pacer();
  let written = 0;
  for (let next = 0; next < paths.length; ) {
    const batch: (FileRef & { path: string })[] = [];
    for (let bytes = 0; next < paths.length && batch.length < BATCH.files && bytes < BATCH.bytes; next += 1) {
      const path = paths[next] as string;
      const file = tree.fileOf(path) as FileRef;
      batch.push({ path, ...file });
      bytes += file.size;
    }
    const contents = await tree.readBytes(batch);
    for (const [index, { path, size, mode }] of batch.entries()) {
      writer.file(path, contents[index] as Buffer, mode);
      written += bytesOnDisk(size);
      await pace();
    }
  }
  return written;
}
