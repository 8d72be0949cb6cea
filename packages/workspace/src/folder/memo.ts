import { randomUUID } from "node:crypto";
import { lstatSync, readFileSync, renameSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SnapshotFile } from "@tutti/contract";
import { sha256 } from "../bytes.ts";
import { modeOf, statsIfAny } from "./entry.ts";
import { SECRET_RULES } from "./secrets.ts";

type Noted = [stamp: string, hash: string];

/** No program can set a ctime. */
const stampOf = ({ dev, ino, size, mode, mtimeMs, ctimeMs }: Stats): string =>
  `${dev} ${ino} ${size} ${mode} ${mtimeMs} ${ctimeMs}`;

/**
 * The hashes that a folder's files had when they were last read, so that unchanged ones need not be read again. A
 * disk's clock ticks coarsely, and a file could change twice in one tick and keep its stamp. So, as in git's index, a
 * file is noted only if it is older than one that was made on the same disk before the reading began.
 */
export class Memo {
  readonly #root: string;
  readonly #location: string;
  readonly #began: Stats;
  readonly #earlier: Map<string, Noted>;
  readonly #noted = new Map<string, Noted>();
  #hasNews = false;

  /** Undefined if nothing can be written in `memos`. */
  static open(memos: string, root: string): Memo | undefined {
    // A noted file is not searched for secrets again, so other rules get another memo.
    const location = join(memos, sha256(JSON.stringify([root, SECRET_RULES])));
    const clock = join(memos, randomUUID());
    try {
      writeFileSync(clock, "");
      const began = lstatSync(clock);
      rmSync(clock);
      return new Memo(root, location, began);
    } catch {
      return undefined;
    }
  }

  private constructor(root: string, location: string, began: Stats) {
    this.#root = root;
    this.#location = location;
    this.#began = began;
    try {
      this.#earlier = new Map(JSON.parse(readFileSync(location, "utf8")));
    } catch {
      this.#earlier = new Map();
    }
  }

  /** The file, if it has not changed since it was noted. */
  recall(path: string): SnapshotFile | undefined {
    const noted = this.#earlier.get(path);
    const stats = noted && statsIfAny(`${this.#root}/${path}`);
    if (!stats || stampOf(stats) !== noted[0]) return undefined;
    this.#noted.set(path, noted);
    const mode = modeOf(stats);
    return { path, hash: noted[1], size: stats.size, ...(mode && { mode }) };
  }

  /** `stats` are of the open file, from before it was read. */
  note({ path, hash, size }: SnapshotFile, stats: Stats): void {
    const isSettled = stats.dev === this.#began.dev && Math.max(stats.ctimeMs, stats.mtimeMs) < this.#began.ctimeMs;
    if (!isSettled || size !== stats.size) return;
    this.#noted.set(path, [stampOf(stats), hash]);
    this.#hasNews = true;
  }

  save(): void {
    if (!this.#hasNews) return;
    const draft = `${this.#location}.${randomUUID()}`;
    try {
      writeFileSync(draft, JSON.stringify([...this.#noted]));
      renameSync(draft, this.#location);
    } catch {
      // A full disk costs only the time to read the files again.
    }
  }
}
