import { isUtf8 } from "node:buffer";
import { type Dirent, readdirSync } from "node:fs";
import { join } from "node:path";
import { InputError, LIMITS } from "@tutti/contract";
import { pacer } from "../pace.ts";
import { isInGit, pathProblem } from "../paths/names.ts";
import { NOT_A_FILE, unreadable } from "./entry.ts";
import { type Ignores, ignoresAt } from "./ignores.ts";
import { tooLarge } from "./too-large.ts";

export type Skipped = { path: string; reason: string };

/**
 * The files and links under `root` that are not ignored, sorted. Git's list only filters the walk: used alone, it would
 * lead through a tracked folder that has since become a link.
 */
export async function walkFolder(root: string): Promise<{ paths: string[]; skipped: Skipped[] }> {
  const paths: string[] = [];
  const skipped: Skipped[] = [];
  const pace = pacer();
  let folders = 0;

  async function visit(folder: string, inherit?: (location: string) => Ignores): Promise<void> {
    const location = join(root, folder);
    let entries: Dirent<Buffer>[];
    try {
      entries = readdirSync(location, { withFileTypes: true, encoding: "buffer" });
    } catch (error) {
      if (!folder) throw InputError.at(root, `is ${unreadable(error)}`, "invalid_workspace");
      skipped.push({ path: folder, reason: unreadable(error) });
      return;
    }
    const isRepository = entries.some((entry) => entry.name.length === 4 && entry.name.toString() === ".git");
    const ignores = inherit && !isRepository ? inherit(location) : await ignoresAt(location);

    for (const entry of entries) {
      const name = entry.name.toString();
      if (isInGit(name) || !ignores.keeps(name, entry.isDirectory())) continue;
      const path = folder ? `${folder}/${name}` : name;
      const problem = isUtf8(entry.name) ? pathProblem(path) : "is not UTF-8";
      if (problem) {
        skipped.push({ path, reason: `its name ${problem}` });
      } else if (entry.isDirectory()) {
        folders += 1;
        await visit(path, (inner) => ignores.enter(name, inner));
      } else if (entry.isFile() || entry.isSymbolicLink()) {
        paths.push(path);
      } else {
        skipped.push({ path, reason: NOT_A_FILE });
      }
      if (Math.max(paths.length, folders) > LIMITS.snapshotFiles) {
        throw tooLarge(root, `more than ${LIMITS.snapshotFiles} files`);
      }
    }
    await pace();
  }

  await visit("");
  return { paths: paths.sort(), skipped };
}
