import { existsSync } from "node:fs";
import { join } from "node:path";
import ignore from "ignore";
import { readEntry } from "./entry.ts";
import { listWithGit } from "./git.ts";

/** Installed or generated, and left out even where no `.gitignore` says so, unless git tracks them. */
const ALWAYS_IGNORED = [
  "node_modules",
  "bower_components",
  ".pnpm-store",
  ".venv",
  "venv/",
  "__pycache__",
  ".mypy_cache",
  ".pytest_cache",
  ".ruff_cache",
  ".tox",
  ".gradle",
  ".next",
  ".nuxt",
  ".turbo",
  ".terraform",
  ".hg",
  ".svn",
  ".jj",
  ".DS_Store",
];

/** A virtual environment or a build cache says what it is, whatever it is called. */
const GENERATED_MARKS = ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];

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
const folded = (name: string): string => (process.platform === "darwin" ? name.normalize().toLowerCase() : name);

function treeOf(paths: string[]): Tree {
  const root: Tree = new Map();
  for (const path of paths) {
    const names = folded(path).split("/").filter(Boolean);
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
    keeps: (name) => tree.has(folded(name)),
    enter(name, location) {
      const child = tree.get(folded(name));
      return child ? listedIgnores(child) : plainIgnores(location);
    },
  };
}

/** One `.gitignore`, and the way from its folder to the current one. */
type Layer = { rules: ignore.Ignore; prefix: string };

const rulesOf = (patterns: Parameters<ignore.Ignore["add"]>[0]): ignore.Ignore =>
  ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);

const layerOf = (patterns: string | string[]): Layer => ({ rules: rulesOf(patterns), prefix: "" });

/** Layers go from the nearest file to the farthest, and the first with an opinion wins. */
function plainIgnores(location: string, outer: Layer[] = [layerOf(ALWAYS_IGNORED)]): Ignores {
  const own = readEntry(location, ".gitignore");
  const layers = own && "bytes" in own && own.mode !== "link" ? [layerOf(own.bytes.toString()), ...outer] : outer;
  return {
    keeps(name, isFolder) {
      for (const { rules, prefix } of layers) {
        const { ignored, unignored } = rules.test(`${prefix}${name}${isFolder ? "/" : ""}`);
        if (ignored || unignored) return unignored;
      }
      return !isFolder || !GENERATED_MARKS.some((mark) => existsSync(join(location, name, mark)));
    },
    enter(name, inner) {
      const entered = layers.map((layer) => layerInside(layer, name));
      return plainIgnores(inner, entered);
    },
  };
}

/** A layer that was overruled about a folder would still ignore all that is in it, so it is told. */
function layerInside({ rules, prefix }: Layer, name: string): Layer {
  const folder = `${prefix}${name}/`;
  if (!rules.ignores(folder)) return { rules, prefix: folder };
  return { rules: rulesOf([rules, `!/${folder.replace(/[*?[\\]/g, "\\$&")}`]), prefix: folder };
}
