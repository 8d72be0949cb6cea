import { chmodSync, constants, mkdirSync, readlinkSync, type Stats, symlinkSync, utimesSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { bytesOnDisk } from "./files.ts";
import { statsOf, type Visit, walk } from "./walk.ts";

/** Nearly all of the time is the kernel's, so it is spread over the thread pool. */
const FILES_AT_ONCE = 128;
const SPECIAL_BITS = 0o7000;
/** Blocks are shared where the disk can do that. */
export const CLONE_FLAGS = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;

type CloneOptions = {
  /** Paths are from the top of the clone. */
  skips?(path: string, stats: Stats): boolean;
  /** Called for each file and link once it is there. */
  made?(path: string, stats: Stats): void;
};

/**
 * Copies a file, a link or a folder, and answers the bytes that the copy takes. What is at the target already stays, and
 * no link is followed on either side. Devices, sockets and FIFOs are left out.
 */
export async function clone(from: string, to: string, { skips, made }: CloneOptions = {}): Promise<number> {
  let bytes = 0;
  const copying: Promise<void>[] = [];

  async function add(path: string, stats: Stats): Promise<void> {
    const [source, target] = [below(from, path), below(to, path)];
    try {
      if (stats.isDirectory()) mkdirSync(target);
      else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
      else if (stats.isFile()) await cloneFile(source, target, stats);
      else return;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EEXIST") return;
      throw error;
    }
    bytes += bytesOnDisk(stats.size);
    if (!stats.isDirectory()) made?.(path, stats);
  }

  /** Even after a failure, nothing may still be writing when the caller goes on. */
  async function finishCopies(): Promise<void> {
    const copies = copying.splice(0);
    await Promise.allSettled(copies);
    await Promise.all(copies);
  }

  const visit: Visit = async (path, stats) => {
    if (!stats || (path && skips?.(path, stats))) return false;
    const adding = add(path, stats);
    if (stats.isDirectory()) return adding.then(() => statsOf(below(to, path))?.isDirectory() === true);
    // `finishCopies` reports it.
    adding.catch(() => {});
    if (copying.push(adding) === FILES_AT_ONCE) await finishCopies();
    return false;
  };
  try {
    if (await visit("", statsOf(from))) await walk(from, visit);
  } finally {
    await finishCopies();
  }
  return bytes;
}

const below = (top: string, path: string): string => (path ? `${top}/${path}` : top);

/** Keeps the mtime, by which bytecode and build tools know that they are up to date. */
async function cloneFile(source: string, target: string, stats: Stats): Promise<void> {
  await copyFile(source, target, CLONE_FLAGS);
  if (stats.mode & SPECIAL_BITS) chmodSync(target, stats.mode & 0o777);
  utimesSync(target, stats.mtimeMs / 1000, stats.mtimeMs / 1000);
}
