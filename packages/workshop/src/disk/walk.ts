import { chmodSync, lstatSync, readdirSync, type Stats } from "node:fs";
import { readdir } from "node:fs/promises";
import { foldersOf, pacer } from "@tutti/workspace";

/** Listing a folder whose own size is past this could stall the event loop. */
const LARGE_FOLDER_BYTES = 256 * 1024;
const OWNER_ALL = 0o700;
const OWNER_READ = 0o400;

/** `stats` is undefined for a name that is not UTF-8, a path that is too long, and a hard link to another user's file. */
export type Visit = (path: string, stats: Stats | undefined) => boolean | Promise<boolean>;

/** Of the entry itself, never of what a link points to. Undefined when there is none. */
export function statsOf(location: string): Stats | undefined {
  try {
    return lstatSync(location, { throwIfNoEntry: false });
  } catch (error) {
    if (/^(ENOTDIR|ENAMETOOLONG|EACCES|ELOOP)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

/** Visits what is under `root`, parents first, and enters the folders for which `visit` is true. Follows no link. */
export async function walk(root: string, visit: Visit): Promise<void> {
  const pace = pacer();
  const top = lstatSync(root);
  async function enter(prefix: string, { size }: Stats): Promise<void> {
    const location = `${root}/${prefix}`;
    for (const name of size > LARGE_FOLDER_BYTES ? await readdir(location) : readdirSync(location)) {
      const found = statsOf(location + name);
      const stats = found?.isFile() && found.nlink > 1 && found.uid !== top.uid ? undefined : found;
      if ((await visit(prefix + name, stats)) && stats?.isDirectory()) await enter(`${prefix}${name}/`, stats);
      await pace();
    }
  }
  await enter("", top);
}

/** As `walk`, for a folder that a command has had: whatever it locked with chmod is opened again. */
export async function walkUnlocking(root: string, visit: Visit): Promise<void> {
  unlocked(root, lstatSync(root));
  await walk(root, (path, stats) => visit(path, stats && unlocked(`${root}/${path}`, stats)));
}

export function unlocked(location: string, stats: Stats): Stats {
  const needed = stats.isDirectory() ? OWNER_ALL : stats.isFile() ? OWNER_READ : 0;
  if ((stats.mode & needed) === needed) return stats;
  chmodSync(location, (stats.mode & 0o777) | needed);
  return lstatSync(location);
}

/** The first thing on the way to `path` that is there and is no real folder. */
export function obstacleTo(root: string, path: string): string | undefined {
  return foldersOf(path).find((parent) => statsOf(`${root}/${parent}`)?.isDirectory() === false);
}
