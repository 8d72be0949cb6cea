import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { copyFile } from "node:fs/promises";
import { bytesOnDisk } from "./files.ts";
import { statsOf, type Visit, walk } from "./walk.ts";

const LARGE_FILE_BYTES = 4 * 2 ** 20;
const SPECIAL_BITS = 0o7000;
/** Blocks are shared where the disk can do that. */
export const CLONE_FLAGS = constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL;

export type CloneOptions = {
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
  const visit: Visit = async (path, stats) => {
    if (!stats || (path && skips?.(path, stats))) return false;
    const [source, target] = path ? [`${from}/${path}`, `${to}/${path}`] : [from, to];
    try {
      if (stats.isDirectory()) mkdirSync(target);
      else if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target);
      else if (stats.isFile()) await cloneFile(source, target, stats);
      else return false;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      return statsOf(target)?.isDirectory() === true;
    }
    bytes += bytesOnDisk(stats.size);
    if (!stats.isDirectory()) made?.(path, stats);
    return true;
  };
  const stats = statsOf(from);
  if ((await visit("", stats)) && stats?.isDirectory()) await walk(from, visit);
  return bytes;
}

/** Keeps the mtime, by which bytecode and build tools know that they are up to date. */
async function cloneFile(source: string, target: string, stats: Stats): Promise<void> {
  if (stats.size > LARGE_FILE_BYTES) await copyFile(source, target, CLONE_FLAGS);
  else copyFileSync(source, target, CLONE_FLAGS);
  if (stats.mode & SPECIAL_BITS) chmodSync(target, stats.mode & 0o777);
  utimesSync(target, stats.mtimeMs / 1000, stats.mtimeMs / 1000);
}
