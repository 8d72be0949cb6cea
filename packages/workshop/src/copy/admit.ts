import type { Stats } from "node:fs";
import { LIMITS } from "@tutti/contract";
import { byPath, type Edit, folded, foldersOf, modeOf, type Tree } from "@tutti/workspace";
import { contentOf, type Differences } from "./survey.ts";

/** What one command may add to a result. */
export const MOST_NEW_FILES = 3000;
const MOST_BYTES = 128 * 2 ** 20;
const STORES_AT_ONCE = 64;

export type Changes = {
  /** Against the tree, for the paths that `keeps` allows. Their bytes are stored. */
  edits: Edit[];
  /** Files of the tree that the command changed or deleted but may not. They are put back before the next command. */
  reverted: string[];
  /** New files that are not kept: not allowed, too large or too many. Ignored files are in no list. */
  dropped: string[];
};

/** Sorts differences into those that become edits and those that do not. */
export async function admit(
  { written, deleted, odd }: Differences,
  { root, tree, keeps }: { root: string; tree: Tree; keeps(path: string): boolean },
): Promise<Changes> {
  const deletions = deleted.filter(keeps).map((path) => ({ path, before: tree.fileOf(path) ?? null, after: null }));
  const changes: Changes = { edits: deletions, reverted: deleted.filter((path) => !keeps(path)), dropped: odd };
  const remaining = tree.with(deletions);
  const isOnlySpelling = spellingCheck();
  const room = { files: MOST_NEW_FILES, bytes: MOST_BYTES };
  const admitted: [string, Stats][] = [];

  // Files of the tree go first, so that a flood of new ones cannot crowd them out.
  const sorted = [...written.keys()].sort();
  for (const path of [...sorted.filter(tree.has), ...sorted.filter((path) => !tree.has(path))]) {
    const stats = written.get(path) as Stats;
    const isNew = !tree.has(path);
    const fits = stats.size <= Math.min(LIMITS.fileBytes, room.bytes) && !(isNew && room.files === 0);
    if (fits && keeps(path) && (!isNew || (!remaining.whyNotWritable(path) && isOnlySpelling(path)))) {
      admitted.push([path, stats]);
      room.bytes -= stats.size;
      room.files -= Number(isNew);
    } else {
      (isNew ? changes.dropped : changes.reverted).push(path);
    }
  }

  for (let start = 0; start < admitted.length; start += STORES_AT_ONCE) {
    const storing = admitted.slice(start, start + STORES_AT_ONCE).map(async ([path, stats]) => {
      const after = await tree.store(contentOf(`${root}/${path}`, stats), modeOf(stats));
      changes.edits.push({ path, before: tree.fileOf(path) ?? null, after });
    });
    await Promise.all(storing);
  }
  changes.edits.sort(byPath);
  return changes;
}

/** The tree refuses a name that differs from one of its own only by case. This does the same among new names. */
function spellingCheck(): (path: string) => boolean {
  const spellings = new Map<string, string>();
  return (path) => {
    const names = [...foldersOf(path), path];
    if (names.some((name) => (spellings.get(folded(name)) ?? name) !== name)) return false;
    for (const name of names) spellings.set(folded(name), name);
    return true;
  };
}
