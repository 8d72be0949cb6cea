import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync } from "node:fs";
import { mkdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { usersGitEnv } from "@tutti/workspace/folder";

/** Where the user's repository stood when the folder was registered. Paths are absolute. */
export type Repository = {
  top: string;
  gitFolder: string;
  commit: string;
  branch: string | undefined;
  /** A line for each, as in `packed-refs`. */
  tags: string;
};
export type Registration = { folder: string; repository: Repository | undefined };

/** A run that waits for longer than this goes on without the folder's dependencies. */
const KEPT_MS = 30 * 24 * 3_600_000;

/** What a home knows of the user's folders. All that is in it goes once it is old. */
export const folderRecordsIn = (home: string): string => join(home, "folders");
const registrationFile = (home: string, snapshotId: string, tenant: string): string =>
  join(folderRecordsIn(home), `${snapshotId}.${encodeURIComponent(tenant)}`);

export async function locateFolder(dir: string): Promise<Registration> {
  const folder = await realpath(dir);
  return { folder, repository: await repositoryOf(folder) };
}

/**
 * Tells the stacks with this home where a snapshot's folder is, so that the commands of one tenant's runs
 * get its dependencies and history. Another tenant that uploads the same files gets only those.
 */
export async function registerFolder(
  home: string,
  snapshotId: string,
  registration: Registration,
  tenant = "",
): Promise<void> {
  await mkdir(folderRecordsIn(home), { recursive: true, mode: 0o700 });
  const draft = join(folderRecordsIn(home), randomUUID());
  await writeFile(draft, JSON.stringify(registration));
  await rename(draft, registrationFile(home, snapshotId, tenant));
  forgetOld(folderRecordsIn(home));
}

export async function registrationOf(
  home: string,
  snapshotId: string,
  tenant: string,
): Promise<Registration | undefined> {
  try {
    return JSON.parse(await readFile(registrationFile(home, snapshotId, tenant), "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function forgetOld(registrations: string): void {
  for (const name of readdirSync(registrations)) {
    const stats = statSync(join(registrations, name), { throwIfNoEntry: false });
    if (stats && stats.mtimeMs < Date.now() - KEPT_MS) rmSync(join(registrations, name), { force: true });
  }
}

/** Undefined when there is no git, no repository or no commit. */
async function repositoryOf(folder: string): Promise<Repository | undefined> {
  const [found, tags] = await Promise.all([
    git(folder, ["rev-parse", "--show-toplevel", "--git-common-dir", "HEAD", "--symbolic-full-name", "HEAD"]),
    git(folder, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]),
  ]);
  const [top, gitFolder, commit, head] = found.split("\n");
  if (!top || !gitFolder || !commit) return undefined;
  return { top, gitFolder: resolve(folder, gitFolder), commit, branch: head === "HEAD" ? undefined : head, tags };
}

/** Empty after a failure. Neither command runs a program that a config names. */
function git(cwd: string, args: string[]): Promise<string> {
  return new Promise((answer) =>
    execFile("git", args, { cwd, env: usersGitEnv() }, (error, stdout) => answer(error ? "" : stdout)),
  );
}
