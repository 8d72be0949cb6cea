import { readFileSync, renameSync, rmdirSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type FileRef, foldersOf, pacer, type Tree } from "@tutti/workspace";
import { bytesOnDisk, FolderWriter } from "../disk/files.ts";
import { keyOf, type Lease } from "../home/cache.ts";
import type { Tools } from "../tools.ts";
import { filesOf, foldersIn } from "../trees.ts";
import { writeFiles } from "./write-files.ts";

const LISTING = "listing.json";

/** What each path of a checkout holds. */
type Listing = Map<string, string>;

/**
 * The snapshot's files, in the entry's `files`. No command can write there. If a similar snapshot has a checkout that
 * nobody uses, that one is made over, which costs as much as the difference.
 */
export function checkoutOf({ cache, tenant }: Tools, snapshot: Tree): Promise<Lease> {
  const family = keyOf("checkout", tenant, familyOf(snapshot));
  return cache.obtain(`${family}-${keyOf(snapshot.snapshot)}`, async (entry) => {
    const root = join(entry, "files");
    const files = filesOf(snapshot, snapshot.paths);
    const listing: Listing = new Map(files.map(({ path, hash, mode = "" }) => [path, hash + mode]));
    const earlier: Listing =
      cache.salvage(`${family}-`, (unused) => {
        renameSync(join(unused, "files"), root);
        return new Map(JSON.parse(readFileSync(join(unused, LISTING), "utf8")));
      }) ?? new Map();
    const differs = (path: string): boolean => earlier.get(path) !== listing.get(path);

    await removeFiles(root, [...earlier.keys()].filter(differs), foldersIn(snapshot));
    await writeFiles(new FolderWriter(entry).folder("files"), snapshot, snapshot.paths.filter(differs));
    writeFileSync(join(entry, LISTING), JSON.stringify([...listing]));
    return files.reduce((bytes, { size }) => bytes + bytesOnDisk(size), 0);
  });
}

/** The least of its hashes. The more contents two snapshots share, the likelier it is to be the same. */
function familyOf(snapshot: Tree): string {
  let least = "~";
  for (const path of snapshot.paths) {
    const { hash } = snapshot.fileOf(path) as FileRef;
    if (hash < least) least = hash;
  }
  return least;
}

/** Their folders go too, but for those in `kept`. */
async function removeFiles(root: string, paths: string[], kept: ReadonlySet<string>): Promise<void> {
  const pace = pacer();
  for (const path of paths) {
    unlinkSync(`${root}/${path}`);
    await pace();
  }
  const emptied = [...new Set(paths.flatMap(foldersOf))].filter((folder) => !kept.has(folder));
  for (const folder of emptied.sort().reverse()) {
    rmdirSync(`${root}/${folder}`);
    await pace();
  }
}
