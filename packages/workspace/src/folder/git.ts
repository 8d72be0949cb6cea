import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { InputError, LIMITS } from "@tutti/contract";
import { tooLarge } from "./too-large.ts";

const TIMEOUT_SECONDS = 30;

/**
 * The tracked and the unignored paths under `folder`. A nested repository, or a folder that git could not open, is
 * one entry. Undefined when git has no say: it is not installed, there is no repository, or the folder is ignored.
 */
export async function listWithGit(folder: string, alsoIgnored: readonly string[]): Promise<string[] | undefined> {
  const top = repositoryAbove(folder);
  if (top === undefined) return undefined;
  if (top !== folder) {
    const ignored = await git(top, top, ["check-ignore", "--no-index", "--", `./${relative(top, folder)}`]);
    if (!ignored || ignored.stdout) return undefined;
  }
  const excludes = alsoIgnored.map((pattern) => `--exclude=${pattern}`);
  const listed = await git(top, folder, ["ls-files", "-z", "--cached", "--others", "--exclude-standard", ...excludes]);
  if (!listed) return undefined;
  const unopened = [...listed.stderr.matchAll(/could not open directory '(.+)\/':/g)];
  return [...listed.stdout.split("\0"), ...unopened.map(([, path = ""]) => relative(folder, join(top, path)))];
}

/** For git in the user's own repository. Run from a hook, we would inherit another's GIT_INDEX_FILE and the like. */
export const usersGitEnv = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name)));

function repositoryAbove(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAbove(dirname(folder));
}

/**
 * A repository's config can name programs. These two commands never run filters or hooks, which leaves the file system
 * monitor and a partial clone's fetches; both are turned off here.
 */
function git(top: string, cwd: string, command: string[]): Promise<{ stdout: string; stderr: string } | undefined> {
  const env = { ...usersGitEnv(), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "" };
  const args = ["-C", cwd, `--git-dir=${join(top, ".git")}`, `--work-tree=${top}`, "-c", "core.fsmonitor=", ...command];
  const options = { env, maxBuffer: LIMITS.requestBytes, timeout: TIMEOUT_SECONDS * 1000 };
  return new Promise((resolve, reject) => {
    execFile("git", args, options, (error, stdout, stderr) => {
      // check-ignore exits with 1 for "not ignored".
      if (!error || error.code === 1) return resolve({ stdout, stderr });
      if (error.code === "ENOENT" || /not a git repository|invalid gitfile/.test(stderr)) return resolve(undefined);
      if (error.killed || error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
        return reject(tooLarge(cwd, "more files than git lists in good time"));
      }
      reject(InputError.at(cwd, `git cannot list its files: ${stderr.trim() || error.message}`, "invalid_workspace"));
    });
  });
}
