import { asUtf8, isBinary } from "./bytes.ts";
import { type ReadFiles, type SearchQuery, type SearchResult, searchFiles } from "./search/search.ts";
import type { StoredFile } from "./store/manifest.ts";

export type FileContent =
  { kind: "text"; text: string; isUtf16?: true } | { kind: "binary"; size: number } | { kind: "link"; target: string };

/** A snapshot, opened for reading. Paths are exact: see `normalizePath`. */
export interface Workspace {
  readonly id: string;
  /** Sorted. */
  readonly paths: readonly string[];
  has(path: string): boolean;
  sizeOf(path: string): number | undefined;
  /** Text has no BOM, and U+FFFD for bytes that its encoding lacks. Links are never followed. */
  readText(path: string): Promise<FileContent | undefined>;
  /** Passes over binary files, links and unknown paths. */
  search(query: SearchQuery, signal: AbortSignal): Promise<SearchResult>;
}

const utf8 = new TextDecoder();

type Files = { get(path: string): StoredFile | undefined; read: ReadFiles };

/** What a snapshot and a tree do alike. */
export function readersOf({ get, read }: Files): Omit<Workspace, "id" | "paths"> {
  function* searchable(paths: readonly string[]): Generator<StoredFile> {
    for (const path of paths) {
      const file = get(path);
      if (file && file.mode !== "link") yield file;
    }
  }

  return {
    has: (path) => get(path) !== undefined,
    sizeOf: (path) => get(path)?.size,
    async readText(path) {
      const file = get(path);
      const [bytes] = file ? await read([file]) : [];
      if (!file || !bytes) return undefined;
      if (file.mode === "link") return { kind: "link", target: bytes.toString() };
      const plain = asUtf8(bytes);
      if (isBinary(plain)) return { kind: "binary", size: file.size };
      return { kind: "text", text: utf8.decode(plain), ...(plain !== bytes && { isUtf16: true }) };
    },
    search: (query, signal) => searchFiles(query, { files: searchable(query.paths), read, signal }),
  };
}
