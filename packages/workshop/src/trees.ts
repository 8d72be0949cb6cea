import { type FileRef, foldersOf, type Tree } from "@tutti/workspace";
import { parentOf } from "./disk/files.ts";

export const withoutEdits = (tree: Tree): Tree =>
  tree.with(tree.edits.map(({ path, before }) => ({ path, after: before })));

export const filesOf = (tree: Tree, paths: readonly string[]): (FileRef & { path: string })[] =>
  paths.map((path) => ({ path, ...(tree.fileOf(path) as FileRef) }));

const knownFolders = new WeakMap<readonly string[], Set<string>>();

/** Every folder that holds a file of the tree, but the root. */
export function foldersIn({ paths }: Tree): ReadonlySet<string> {
  const folders =
    knownFolders.get(paths) ?? new Set([...new Set(paths.map(parentOf))].flatMap((parent) => foldersOf(`${parent}/`)));
  folders.delete("");
  knownFolders.set(paths, folders);
  return folders;
}
