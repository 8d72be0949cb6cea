import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";

/** Where the user's repository stood when the folder was registered. Paths are absolute. */
export type Repository = { top: string; gitFolder: string; commit: string; branch: string | undefined };
export type Registration = { folder: string; repository: Repository | undefined };

export const registrationsIn = (home: string): string => join(home, "folders");

/** Tells the stacks with this home where a snapshot's folder is, so that commands get its dependencies and history. */
export async function registerFolder(home: string, snapshotId: string, folder: string): Promise<void> {
  const real = await realpath(folder);
  const registration: Registration = { folder: real, repository: await repositoryOf(real) };
  await mkdir(registrationsIn(home), { recursive: true, mode: 0o700 });
  const draft = join(registrationsIn(home), randomUUID());
  await writeFile(draft, JSON.stringify(registration));
  await rename(draft, join(registrationsIn(home), snapshotId));
}

export async function registrationOf(home: string, snapshotId: string): Promise<Registration | undefined> {
  try {
    return JSON.parse(await readFile(join(registrationsIn(home), snapshotId), "utf8"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

/** Undefined when there is no git, no repository or no commit. `rev-parse` runs no program that a config names. */
function repositoryOf(folder: string): Promise<Repository | undefined> {
  const args = ["rev-parse", "--show-toplevel", "--git-common-dir", "HEAD", "--symbolic-full-name", "HEAD"];
  // Run from a hook, we would inherit another repository's GIT_DIR.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name)));
  return new Promise((answer) => {
    execFile("git", args, { cwd: folder, env }, (error, stdout) => {
      const [top, gitFolder, commit, head] = stdout.split("\n");
      if (error || !top || !gitFolder || !commit) return answer(undefined);
      answer({ top, gitFolder: resolve(folder, gitFolder), commit, branch: head === "HEAD" ? undefined : head });
    });
  });
}
