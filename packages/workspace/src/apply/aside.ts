import { lstatSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Edit } from "@tutti/contract";
import { sha256 } from "../bytes.ts";
import { pathProblem } from "../paths/names.ts";
import { isRunning } from "../processes.ts";
import { Disk } from "./disk.ts";

/** Named after the edits, which therefore cannot hold such a folder themselves. */
const prefixOf = (edits: readonly Edit[]): string =>
  `.tutti-apply-${sha256(JSON.stringify(edits.map(({ path, after }) => [path, after?.hash]))).slice(0, 32)}-`;

/** Where new contents wait, and old files are kept, while one process makes one set of edits. */
export class Aside {
  readonly folder: string;
  readonly #root: string;

  private constructor(root: string, folder: string) {
    this.#root = root;
    this.folder = folder;
  }

  static make(root: string, edits: readonly Edit[]): Aside {
    return new Aside(root, mkdtempSync(join(root, `${prefixOf(edits)}${process.pid}-`)));
  }

  /** Those of processes that were killed while they made these same edits. */
  static abandoned(root: string, edits: readonly Edit[]): Aside[] {
    const prefix = prefixOf(edits);
    // Writing is synchronous, so one with this process's own id is an earlier process's.
    const isAbandoned = (pid: number): boolean => pid === process.pid || !isRunning(pid);
    return readdirSync(root, { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && entry.name.startsWith(prefix))
      .filter(({ name }) => isAbandoned(Number.parseInt(name.slice(prefix.length), 10)))
      .map(({ name }) => new Aside(root, join(root, name)));
  }

  newFile(path: string): string {
    return join(this.folder, sha256(path));
  }

  oldFile(path: string): string {
    return join(this.folder, "old", path);
  }

  oldFolder(path: string): string {
    return join(this.folder, "folders", path);
  }

  /**
   * Puts back the old files whose places are empty. Each path then holds its old or its new content, and the edits can
   * be planned again. False if it keeps a file that was never replaced, because something else has taken its place.
   */
  putBack(paths: readonly string[]): boolean {
    const [kept, disk] = [new Disk(this.folder), new Disk(this.#root)];
    const moved = paths.filter((path) => !pathProblem(path) && kept.at(`old/${path}`).kind === "file");
    const missing = new Set(moved.filter((path) => disk.at(path).kind === "nothing"));
    for (const path of missing) {
      mkdirSync(dirname(join(this.#root, path)), { recursive: true });
      renameSync(this.oldFile(path), join(this.#root, path));
    }
    return moved.every((path) => missing.has(path) || !lstatSync(this.newFile(path), { throwIfNoEntry: false }));
  }

  remove(): void {
    rmSync(this.folder, { recursive: true });
  }
}
