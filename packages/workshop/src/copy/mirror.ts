import { rmSync } from "node:fs";
import { join } from "node:path";
import { pacer, type Tree } from "@tutti/workspace";
import { clone } from "../disk/clone.ts";
import { parentOf } from "../disk/files.ts";
import { obstacleTo, statsOf } from "../disk/walk.ts";
import { foldersIn } from "../trees.ts";
import { admit, type Changes } from "./admit.ts";
import { type Booth, shellWord } from "./booth.ts";
import { type IsIgnored, Surveyor } from "./survey.ts";
import { writeFiles } from "./write-files.ts";

/** Keeps a booth's files and a tree in step, in both directions. */
export class Mirror {
  readonly #booth: Booth;
  readonly #surveyor: Surveyor;
  /** What the booth holds, but for the paths in `#last.reverted`. */
  #held: Tree;
  #last: Pick<Changes, "edits" | "reverted"> = { edits: [], reverted: [] };

  static async of(booth: Booth, snapshot: Tree, checkout: string): Promise<Mirror> {
    const mirror = new Mirror(booth, snapshot);
    if (!booth.isOverlay) {
      await clone(checkout, booth.own);
      await mirror.#surveyor.trustAll();
    }
    return mirror;
  }

  private constructor(booth: Booth, snapshot: Tree) {
    this.#booth = booth;
    this.#surveyor = new Surveyor(booth);
    this.#held = snapshot;
  }

  async bringTo(tree: Tree, signal: AbortSignal): Promise<void> {
    const { own } = this.#booth;
    const paths = [...new Set([...tree.editsSince(this.#held).map(({ path }) => path), ...this.#last.reverted])];
    const wanted = paths.filter(tree.has);
    const touched = [...paths, ...this.#last.edits.map(({ path }) => path)];
    const unwanted = [
      ...this.#bytecodeOf(touched, tree),
      ...paths.filter((path) => !tree.has(path) || statsOf(`${own}/${path}`)?.isDirectory()),
    ].filter((path) => !obstacleTo(own, path));

    // Only the kernel can delete from an overlay, or make a folder there that hides the checkout's.
    await this.#booth.chore(removalOf(unwanted, tree), signal);
    const obstacles = new Set(wanted.flatMap((path) => obstacleTo(own, path) ?? []));
    await this.#booth.chore(
      [...obstacles].map((path) => `rm -f -- ${shellWord(path)}; mkdir -- ${shellWord(path)}`),
      signal,
    );

    const pace = pacer();
    for (const path of wanted) {
      if (!obstacleTo(own, path)) rmSync(`${own}/${path}`, { force: true });
      await pace();
    }
    await writeFiles(own, tree, wanted);
    this.#held = tree;
    this.#last = { edits: [], reverted: [] };
  }

  async changes(options: {
    isIgnored: IsIgnored;
    keeps(path: string): boolean;
    signal: AbortSignal;
  }): Promise<Changes> {
    const tree = this.#held;
    const differences = await this.#surveyor.compareWith(tree, options.isIgnored, options.signal);
    const changes = await admit(differences, { root: this.#booth.own, tree, keeps: options.keeps });
    this.#surveyor.overlook(changes.dropped, differences);
    this.#held = tree.with(changes.edits);
    this.#last = changes;
    return changes;
  }

  /** Python trusts bytecode while its source has the same size, and the same mtime in whole seconds. */
  #bytecodeOf(paths: string[], tree: Tree): string[] {
    const caches = paths.filter((path) => path.endsWith(".py")).map((path) => join(parentOf(path), "__pycache__"));
    return [...new Set(caches)].filter((path) => statsOf(`${this.#booth.own}/${path}`) && !foldersIn(tree).has(path));
  }
}

/** As with git, a folder goes with its last file. */
function removalOf(paths: string[], tree: Tree): string[] {
  const lines: string[] = [];
  for (let start = 0; start < paths.length; start += 16) {
    lines.push(
      `rm -rf -- ${paths
        .slice(start, start + 16)
        .map(shellWord)
        .join(" ")}`,
    );
  }
  const emptied = [...new Set(paths.map(parentOf))].filter((folder) => folder && !foldersIn(tree).has(folder));
  return [...lines, ...emptied.map((folder) => `rmdir -p -- ${shellWord(folder)} 2>/dev/null || true`)];
}
