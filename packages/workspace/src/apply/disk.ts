import { type Dirent, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { readFileOrLink } from "../folder/entry.ts";
import { foldersOf } from "../paths/names.ts";
import type { Content } from "../tree/merge-file.ts";

export type Found =
  | { kind: "nothing" }
  | { kind: "file"; content: Content }
  | { kind: "folder" }
  /** One of the path's folders is not a folder. */
  | { kind: "blocked"; by: string; isLink: boolean }
  | { kind: "unusable"; reason: string };

/** Looks at a folder without following links. Names are matched exactly, even on a disk that ignores case. */
export class Disk {
  readonly #root: string;
  readonly #listings = new Map<string, Map<string, Dirent>>();

  constructor(root: string) {
    this.#root = root;
  }

  at(path: string): Found {
    for (const folder of foldersOf(path)) {
      const entry = this.#entry(folder);
      if (!entry) return { kind: "nothing" };
      if (!entry.isDirectory()) return { kind: "blocked", by: folder, isLink: entry.isSymbolicLink() };
    }
    const entry = this.#entry(path);
    if (!entry) return { kind: "nothing" };
    if (entry.isDirectory()) return { kind: "folder" };
    const read = readFileOrLink(join(this.#root, path));
    return "reason" in read ? { kind: "unusable", reason: read.reason } : { kind: "file", content: read };
  }

  /** All that is inside a folder and is not itself one. */
  *leavesOf(folder: string): Generator<string> {
    for (const [name, entry] of this.#listing(folder)) {
      if (entry.isDirectory()) yield* this.leavesOf(`${folder}/${name}`);
      else yield `${folder}/${name}`;
    }
  }

  #entry(path: string): Dirent | undefined {
    return this.#listing(posix.dirname(path)).get(posix.basename(path));
  }

  #listing(folder: string): Map<string, Dirent> {
    let listing = this.#listings.get(folder);
    if (!listing) {
      const entries = readdirSync(join(this.#root, folder), { withFileTypes: true });
      listing = new Map(entries.map((entry) => [entry.name, entry]));
      this.#listings.set(folder, listing);
    }
    return listing;
  }
}

export const isSameContent = (a: Content | null, b: Content | null): boolean =>
  a && b ? a.mode === b.mode && a.bytes.equals(b.bytes) : a === b;
