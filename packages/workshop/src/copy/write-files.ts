import { inBatches, pacer, type Tree } from "@tutti/workspace";
import { FolderWriter } from "../disk/files.ts";
import { filesOf } from "../trees.ts";

const BATCH = { blobs: 1000, bytes: 32 * 2 ** 20 };

/** Nothing may be at these paths yet. */
export async function writeFiles(root: string, tree: Tree, paths: readonly string[]): Promise<void> {
  const writer = new FolderWriter(root);
  const pace = pacer();
  for (const batch of inBatches(filesOf(tree, paths), BATCH)) {
    const contents = await tree.readBytes(batch);
    for (const [index, { path, mode }] of batch.entries()) {
      writer.file(path, contents[index] as Buffer, mode);
      await pace();
    }
  }
}
