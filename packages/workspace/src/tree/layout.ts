import type { Edit } from "@tutti/contract";
import { byPath, foldersOf, pathProblem, quoted } from "../paths/names.ts";
import { PathIndex } from "../paths/path-index.ts";
import type { Snapshot } from "../store/snapshot.ts";

/** What common disks allow. */
const NAME_BYTES = 255;

/** Which files and folders a snapshot has once it is edited. Nothing here but `paths` goes through all its files. */
export class Layout {
  readonly edits: readonly Edit[];
  readonly #snapshot: Snapshot;
  readonly edited: ReadonlyMap<string, Edit>;
  readonly #added: PathIndex;
  #paths: readonly string[] | undefined;

  constructor(snapshot: Snapshot, edited: ReadonlyMap<string, Edit>) {
    this.#snapshot = snapshot;
    this.edited = edited;
    this.edits = [...edited.values()].sort(byPath);
    this.#added = new PathIndex(this.edits.filter(({ before }) => !before).map(({ path }) => path));
  }

  get paths(): readonly string[] {
    const { sorted } = this.#snapshot.index;
    this.#paths ??= this.edits.every(({ before, after }) => before && after)
      ? sorted
      : [...sorted.filter((path) => this.isFile(path)), ...this.#added.sorted].sort();
    return this.#paths;
  }

  /** The files that cannot be there together with a file at `path`. */
  *inTheWayOf(path: string): Generator<string> {
    yield* foldersOf(path).filter((folder) => this.isFile(folder));
    yield* this.#under(path);
  }

  /** Why no disk could hold a file at `path`. */
  whyImpossible(path: string): string | undefined {
    const problem = pathProblem(path);
    if (problem) return `${quoted(path)} ${problem}`;
    const [other] = this.inTheWayOf(path);
    if (other === undefined) return undefined;
    return other.length > path.length
      ? `${quoted(path)} is a folder`
      : `${quoted(path)} needs ${quoted(other)} to be a folder, but that is a file or a link`;
  }

  whyNotWritable(path: string): string | undefined {
    if (this.isFile(path)) return undefined;
    const impossible = this.whyImpossible(path);
    if (impossible) return impossible;
    if (path.split("/").some((name) => Buffer.byteLength(name) > NAME_BYTES)) {
      return `${quoted(path)} has a name longer than ${NAME_BYTES} bytes`;
    }
    const firstNew = foldersOf(path).find((folder) => !this.#isFolder(folder)) ?? path;
    const twin = [this.#snapshot.index, this.#added]
      .flatMap((index) => index.spellingsOf(firstNew))
      .find((other) => this.isFile(other) || this.#isFolder(other));
    return twin && `${quoted(firstNew)} differs from ${quoted(twin)} only by case, and some disks cannot hold both`;
  }

  isFile(path: string): boolean {
    const edit = this.edited.get(path);
    return edit ? edit.after !== null : this.#snapshot.files.has(path);
  }

  #isFolder(path: string): boolean {
    return !this.#under(path).next().done;
  }

  *#under(folder: string): Generator<string> {
    yield* this.#added.under(folder);
    for (const path of this.#snapshot.index.under(folder)) if (this.isFile(path)) yield path;
  }
}
