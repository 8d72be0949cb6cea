import { type Edit, isSameFile, type Tree } from "@tutti/workspace";

/**
 * npm makes a project's own `bin` scripts executable as it links them. Commands need that, but it is no agent's edit.
 * Gives the tree that commands see, and the way to turn edits of that one into edits of `tree`.
 */
export function withExecutables(tree: Tree, paths: readonly string[]): { shown: Tree; unshow(edits: Edit[]): Edit[] } {
  const changes = paths.flatMap((path) => {
    const file = tree.fileOf(path);
    return file && !file.mode ? [{ path, after: { ...file, mode: "executable" as const } }] : [];
  });
  const changed = new Set(changes.map(({ path }) => path));
  const original = ({ path, after }: Edit): Edit => ({
    path,
    before: tree.fileOf(path) ?? null,
    after: after?.mode === "executable" ? { hash: after.hash, size: after.size } : after,
  });
  return {
    shown: changes.length > 0 ? tree.with(changes) : tree,
    unshow: (edits) =>
      edits
        .map((edit) => (changed.has(edit.path) ? original(edit) : edit))
        .filter(({ before, after }) => !isSameFile(before, after)),
  };
}
