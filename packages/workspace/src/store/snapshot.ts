import type { FileRef } from "@tutti/contract";
import { sha256 } from "../bytes.ts";
import { PathIndex } from "../paths/path-index.ts";
import type { ReadFiles } from "../search/search.ts";
import { fileRef } from "../tree/file-ref.ts";
import { readersOf, type Workspace } from "../workspace.ts";
import type { StoredFile } from "./manifest.ts";

export const hashOf = (file: StoredFile): string => ("text" in file ? sha256(file.text) : file.hash);

/** An opened snapshot, shared by all the trees on top of it. What only they need is built on first use. */
export class Snapshot {
  readonly id: string;
  readonly files: ReadonlyMap<string, StoredFile>;
  readonly index: PathIndex;
  readonly read: ReadFiles;
  readonly workspace: Workspace;
  #byHash: Map<string, StoredFile> | undefined;

  constructor(id: string, sorted: readonly StoredFile[], read: ReadFiles) {
    this.id = id;
    this.files = new Map(sorted.map((file) => [file.path, file]));
    this.index = new PathIndex([...this.files.keys()]);
    this.read = read;
    this.workspace = { id, paths: this.index.sorted, ...readersOf({ get: (path) => this.files.get(path), read }) };
  }

  fileOf(path: string): FileRef | undefined {
    const file = this.files.get(path);
    return file && fileRef(hashOf(file), file.size, file.mode);
  }

  withHash(hash: string): StoredFile | undefined {
    this.#byHash ??= new Map([...this.files.values()].map((file) => [hashOf(file), file]));
    return this.#byHash.get(hash);
  }
}
