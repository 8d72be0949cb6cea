import { folded, foldersOf } from "./names.ts";

/** Answers questions about the folders that some files' paths imply. */
export class PathIndex {
  readonly sorted: readonly string[];
  #spellings: Map<string, string[]> | undefined;

  constructor(sorted: readonly string[]) {
    this.sorted = sorted;
  }

  *under(folder: string): Generator<string> {
    const prefix = `${folder}/`;
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.sorted[middle] as string) < prefix) low = middle + 1;
      else high = middle;
    }
    for (; this.sorted[low]?.startsWith(prefix); low += 1) yield this.sorted[low] as string;
  }

  /** The files and folders that a disk may take for `path`. */
  spellingsOf(path: string): readonly string[] {
    if (!this.#spellings) {
      this.#spellings = new Map();
      for (const name of new Set([...this.sorted, ...this.sorted.flatMap(foldersOf)])) {
        const key = folded(name);
        const known = this.#spellings.get(key);
        if (known) known.push(name);
        else this.#spellings.set(key, [name]);
      }
    }
    return this.#spellings.get(folded(path)) ?? [];
  }
}
