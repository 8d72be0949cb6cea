import { readlinkSync, type Stats } from "node:fs";
import { LIMITS } from "@tutti/contract";
import { GENERATED_MARKS, isSameFile, modeOf, pacer, sha256, type Tree } from "@tutti/workspace";
import { parentOf, readPlainFile } from "../disk/files.ts";
import { statsOf, walkUnlocking } from "../disk/walk.ts";
import { foldersIn } from "../trees.ts";
import { type Booth, shellWord } from "./booth.ts";

/** How a booth differs from a tree. */
export type Differences = {
  /** Files and links that are new, or differ from the tree's. */
  written: Map<string, Stats>;
  deleted: string[];
  /** New, but not a file or link that could be read. */
  odd: string[];
};

export type IsIgnored = (path: string, isFolder: boolean) => boolean;

export const contentOf = (location: string, stats: Stats): Buffer =>
  stats.isSymbolicLink() ? readlinkSync(location, "buffer") : readPlainFile(location, stats.size);

/** Finds what commands changed. */
export class Surveyor {
  readonly #booth: Booth;
  /** Files that need no second look while their stamp stays. No command can set a ctime. */
  readonly #stamps = new Map<string, string>();

  constructor(booth: Booth) {
    this.#booth = booth;
  }

  /** Takes what is there now as known. */
  async trustAll(): Promise<void> {
    await walkUnlocking(this.#booth.own, (path, stats) => {
      if (stats && !stats.isDirectory()) this.#stamp(path, stats);
      return true;
    });
  }

  /** New files that were not kept are reported again only when they change. */
  overlook(dropped: readonly string[], { written }: Differences): void {
    for (const path of dropped) {
      const stats = written.get(path);
      if (stats) this.#stamps.set(path, stampOf(stats));
    }
  }

  async compareWith(tree: Tree, isIgnored: IsIgnored, signal: AbortSignal): Promise<Differences> {
    const { own } = this.#booth;
    const folders = foldersIn(tree);
    const differences: Differences = { written: new Map(), deleted: [], odd: [] };
    const present = new Map<string, Kind>([["", "folder"]]);
    this.#booth.reclaim();
    await walkUnlocking(own, (path, stats) => {
      signal.throwIfAborted();
      const kind = kindOf(stats);
      const isKnown = tree.has(path) || folders.has(path);
      if (isKnown) present.set(path, kind);
      if (kind === "folder") return folders.has(path) || !(isIgnored(path, true) || isGenerated(`${own}/${path}`));
      if (kind === "file" && stats) {
        const isWritten = this.#stamps.get(path) !== stampOf(stats) && this.#differs(tree, path, stats, isIgnored);
        if (isWritten) differences.written.set(path, stats);
      } else if (!isKnown && !stats?.isCharacterDevice() && !isIgnored(path, false)) {
        // A character device is how an overlay marks a deletion.
        differences.odd.push(path);
      }
      return false;
    });
    const absent = tree.paths.filter((path) => present.get(path) !== "file");
    differences.deleted = this.#booth.isOverlay ? await this.#hiddenOf(absent, { tree, present, signal }) : absent;
    return differences;
  }

  #differs(tree: Tree, path: string, stats: Stats, isIgnored: IsIgnored): boolean {
    this.#stamp(path, stats);
    const file = tree.fileOf(path);
    if (!file) return !isIgnored(path, false);
    if (stats.size !== file.size || stats.size > LIMITS.fileBytes) return true;
    const content = contentOf(`${this.#booth.own}/${path}`, stats);
    return !isSameFile(file, { hash: sha256(content), size: file.size, mode: modeOf(stats) });
  }

  /** A disk's clock ticks coarsely, so a file that has just changed could change again and keep its ctime. */
  #stamp(path: string, stats: Stats): void {
    const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
    if (stats.ctimeMs < Date.now() - tickMs) this.#stamps.set(path, stampOf(stats));
    else this.#stamps.delete(path);
  }

  /**
   * Of the files that an overlay's own folder lacks, those that do not show through from the checkout either. A folder
   * that was deleted and made again hides all that was in it, and only an attribute that Node cannot read says so. So
   * the sandbox is asked about one file of each folder.
   */
  async #hiddenOf(
    absent: string[],
    known: { tree: Tree; present: Map<string, Kind>; signal: AbortSignal },
  ): Promise<string[]> {
    const { tree, present, signal } = known;
    const edited = new Set(tree.edits.map(({ path }) => path));
    const hidden: string[] = [];
    const inDoubt = new Map<string, string[]>();
    const pace = pacer();
    for (const path of absent) {
      let nearest = path;
      while (!present.has(nearest)) nearest = parentOf(nearest);
      if (nearest === path || present.get(nearest) !== "folder" || edited.has(path)) hidden.push(path);
      else if (inDoubt.has(nearest)) inDoubt.get(nearest)?.push(path);
      else if (nearest !== "") inDoubt.set(nearest, [path]);
      await pace();
    }
    const groups = [...inDoubt.values()];
    const questions = groups.map(
      ([path = ""]) => `f=./${shellWord(path)}; [ -e "$f" -o -L "$f" ] && printf + || printf -`,
    );
    const answers = (await this.#booth.chore(questions, signal)).replace(/\s/g, "");
    if (answers.length !== groups.length) throw new Error(`Could not tell what the command deleted: ${answers}`);
    return hidden.concat(groups.filter((_, index) => answers[index] === "-").flat());
  }
}

type Kind = "file" | "folder" | "other";

const kindOf = (stats: Stats | undefined): Kind =>
  stats?.isDirectory() ? "folder" : stats?.isFile() || stats?.isSymbolicLink() ? "file" : "other";

const stampOf = (stats: Stats): string => `${stats.ino} ${stats.ctimeMs}`;

const isGenerated = (location: string): boolean => GENERATED_MARKS.some((mark) => statsOf(`${location}/${mark}`));
