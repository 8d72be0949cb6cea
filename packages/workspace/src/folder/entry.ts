import { closeSync, constants, fstatSync, lstatSync, openSync, readlinkSync, readSync, type Stats } from "node:fs";
import { LIMITS, type SnapshotFile } from "@tutti/contract";
import { megabytes } from "../bytes.ts";
import { secretIn } from "./secrets.ts";

/** A link has no `stats`. */
type Entry = { bytes: Buffer; mode?: SnapshotFile["mode"]; stats?: Stats } | { reason: string };

export const NOT_A_FILE = "not a regular file";
export const unreadable = (error: unknown): string => `unreadable (${(error as NodeJS.ErrnoException).code})`;

export const modeOf = (stats: Stats): SnapshotFile["mode"] =>
  stats.isSymbolicLink() ? "link" : stats.mode & constants.S_IXUSR ? "executable" : undefined;

export function statsIfAny(location: string): Stats | undefined {
  try {
    return lstatSync(location);
  } catch {
    // Reading it will report why.
    return undefined;
  }
}

/** A file's bytes or a link's target, or why it stays out. Undefined when it is gone. */
export function readEntry(root: string, path: string): Entry | undefined {
  try {
    const entry = readFileOrLink(`${root}/${path}`);
    const secret = "bytes" in entry && entry.mode !== "link" && secretIn(path, entry.bytes);
    return secret ? { reason: `secret (${secret})` } : entry;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? undefined : { reason: unreadable(error) };
  }
}

// Synchronous, because a small file takes a fraction of the time that way.
export function readFileOrLink(location: string): Entry {
  let descriptor: number;
  try {
    // The flags hold even if the file has become a link or a FIFO since it was listed.
    descriptor = openSync(location, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ELOOP") throw error;
    return { bytes: readlinkSync(location, "buffer"), mode: "link" };
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return { reason: NOT_A_FILE };
    if (stats.size > LIMITS.fileBytes) return { reason: `larger than ${megabytes(LIMITS.fileBytes)}` };
    return { bytes: readUpTo(descriptor, stats.size), mode: modeOf(stats), stats };
  } finally {
    closeSync(descriptor);
  }
}

/** Unlike `readFileSync`, keeps to the size that was checked, though the file may be growing. */
function readUpTo(descriptor: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  let filled = 0;
  while (filled < size) {
    const read = readSync(descriptor, bytes, filled, size - filled, filled);
    if (read === 0) break;
    filled += read;
  }
  return bytes.subarray(0, filled);
}
