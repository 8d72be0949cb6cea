import { closeSync, constants, mkdirSync, openSync, readSync, symlinkSync, writeFileSync } from "node:fs";
import type { FileRef } from "@tutti/workspace";
import { statsOf } from "./walk.ts";

const BLOCK_BYTES = 4096;
export const bytesOnDisk = (size: number): number => Math.ceil((size || 1) / BLOCK_BYTES) * BLOCK_BYTES;

/** The flags hold even if the file has become a link or a FIFO since it was listed. */
export function readPlainFile(location: string, size: number, position = 0): Buffer {
  const descriptor = openSync(location, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const bytes = Buffer.allocUnsafe(size);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, size, position));
  } finally {
    closeSync(descriptor);
  }
}

/** Adds entries under one folder. It never replaces anything, and never passes through a link. */
export class FolderWriter {
  readonly #root: string;
  readonly #folders = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Answers its location. */
  folder(path: string): string {
    if (path === "") return this.#root;
    if (this.#folders.has(path)) return `${this.#root}/${path}`;
    const location = this.placeFor(path);
    if (!statsOf(location)?.isDirectory()) mkdirSync(location);
    this.#folders.add(path);
    return location;
  }

  file(path: string, bytes: Buffer, mode: FileRef["mode"]): void {
    const location = this.placeFor(path);
    if (mode === "link") symlinkSync(bytes, location);
    else writeFileSync(location, bytes, { flag: "wx", mode: mode === "executable" ? 0o755 : 0o644 });
  }

  /** Makes the folders that lead to `path`, and answers its location. */
  placeFor(path: string): string {
    this.folder(parentOf(path));
    return `${this.#root}/${path}`;
  }
}

/** "" at the top. */
export const parentOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
