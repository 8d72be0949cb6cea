import { existsSync } from "node:fs";
import { join } from "node:path";
import { ALWAYS_IGNORED, GENERATED_MARKS, IgnoreLayers } from "../paths/ignore-layers.ts";
import { folded } from "../paths/names.ts";
import { readEntry } from "./entry.ts";
import { listWithGit } from "./git.ts";

/** Decides what belongs in the snapshot, for one folder. */
export interface Ignores {
  keeps(name: string, isFolder: boolean): boolean;
  /** The rules for a folder inside this one that is not a repository of its own. */
  enter(name: string, location: string): Ignores;
}

/** Git's own answer where there is a repository, and the `.gitignore` files elsewhere. */
export async function ignoresAt(location: string): Promise<Ignores> {
  const listed = await listWithGit(location, ALWAYS_IGNORED);
  return listed ? listedIgnores(treeOf(listed)) : plainIgnores(location);
}

type Tree = Map<string, Tree | undefined>;

/** On macOS, git's spelling of a name may differ from the disk's in case and in how accents are composed. */
const keyOf = (name: string): string => (process.platform === "darwin" ? folded(name) : name);

function treeOf(paths: string[]): Tree {
  const root: Tree = new Map();
  for (const path of paths) {
    const names = keyOf(path).split("/").filter(Boolean);
    const last = names.pop();
    let tree = root;
    for (const name of names) {
      const child = tree.get(name) ?? new Map();
      tree.set(name, child);
      tree = child;
    }
    if (last !== undefined && !tree.has(last)) tree.set(last, undefined);
  }
  return root;
}

function listedIgnores(tree: Tree): Ignores {
  return {
    keeps: (name) => tree.has(keyOf(name)),
    enter(name, location) {
      const child = tree.get(keyOf(name));
      return child ? listedIgnores(child) : plainIgnores(location);
    },
  };
}

function plainIgnores(location: string, outer = IgnoreLayers.usual()): Ignores {
  const own = readEntry(location, ".gitignore");
  const layers = own && "bytes" in own && own.mode !== "link" ? outer.with(own.bytes.toString()) : outer;
  const isGenerated = (name: string): boolean => GENERATED_MARKS.some((mark) => existsSync(join(location, name, mark)));
  return {
    keeps: (name, isFolder) => !(layers.ignores(name, isFolder) ?? (isFolder && isGenerated(name))),
    enter: (name, inner) => plainIgnores(inner, layers.inside(name)),
  };
}
