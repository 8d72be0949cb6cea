import { execFile } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { promisify } from "node:util";
import type { Mount } from "@tutti/sandbox";
import { ALWAYS_IGNORED, type Tree } from "@tutti/workspace";
import type { Booth } from "../copy/booth.ts";
import { clone } from "../disk/clone.ts";
import { bytesOnDisk, FolderWriter } from "../disk/files.ts";
import { statsOf } from "../disk/walk.ts";
import { keyOf, type Lease } from "../home/cache.ts";
import type { Tools } from "../tools.ts";
import type { LocalFolder } from "./folder.ts";
import { textOf } from "./inspect.ts";
import type { Repository } from "./register.ts";

const ALTERNATES = "objects/info/alternates";
const MOST_LISTED_BYTES = 256 * 2 ** 20;

/** At their own path they would hide the objects of the copy's git folder. */
const SHOWN_OBJECTS = "/run/history";

/** All that commands see of the user's repository: its objects, and those that it borrows. */
export function objectMounts({ gitFolder }: Repository, canMount: boolean): Mount[] {
  const objects = join(gitFolder, "objects");
  const borrowed = textOf(join(objects, "info/alternates")).split("\n").filter(Boolean);
  const mounts: Mount[] = [
    { kind: "read-only", from: objects, at: canMount ? SHOWN_OBJECTS : undefined },
    ...borrowed.map((path): Mount => ({ kind: "read-only", from: resolve(objects, path) })),
  ];
  return mounts.filter(({ from }) => existsSync(from));
}

/** Answers the shortcomings: tests can run without history, so a repository that git cannot read stops nothing. */
export async function giveHistory(
  tools: Tools,
  booth: Booth,
  of: { local: LocalFolder; snapshot: Tree },
): Promise<string[]> {
  const { repository, folder, place } = of.local;
  if (!repository) return [];
  const history = await historyOf(tools, repository, { folder, snapshot: of.snapshot }).catch((error: Error) => error);
  if (history instanceof Error) return [`Commands have no git history: ${history.message.trim().split("\n").at(-1)}`];
  await clone(join(history.folder, "git"), join(place.inner ? booth.session.folder : booth.own, ".git")).finally(
    history.release,
  );
  return [];
}

/**
 * A git folder for copies to clone, in the entry's `git`: the recorded commit with its branch and tags, an index, and a
 * pointer to the user's objects. Git runs on it here only, before any command has had it.
 */
function historyOf(
  { cache, sandbox, tenant }: Tools,
  repository: Repository,
  of: { folder: string; snapshot: Tree },
): Promise<Lease> {
  const key = keyOf("history", tenant, repository, of.folder, of.snapshot.id, sandbox.canMount);
  return cache.obtain(key, async (entry) => {
    const { top, gitFolder, commit, branch, tags } = repository;
    const shallow = textOf(join(gitFolder, "shallow"));
    const files = {
      HEAD: branch ? `ref: ${branch}` : commit,
      ...(branch && { [branch]: commit }),
      ...(tags && { "packed-refs": tags }),
      ...(shallow && { shallow }),
      config: configFor(commit),
      "info/exclude": [...ALWAYS_IGNORED, textOf(join(gitFolder, "info/exclude"))].join("\n"),
      [ALTERNATES]: join(gitFolder, "objects"),
    };
    const writer = new FolderWriter(entry);
    writer.folder("git/refs");
    for (const [name, text] of Object.entries(files))
      writer.file(`git/${name}`, Buffer.from(`${text.trimEnd()}\n`), undefined);

    await git(entry, ["read-tree", commit]);
    // Secrets, large files and all that lies outside the workspace are not in the copy, but nobody deleted them.
    const inner = relative(top, of.folder);
    const prefix = inner && `${inner}/`;
    const isLeftOut = (path: string): boolean =>
      !path.startsWith(prefix) ||
      (!of.snapshot.has(path.slice(prefix.length)) && statsOf(join(top, path)) !== undefined);
    const leftOut = (await git(entry, ["ls-files", "-z"]))
      .split("\0")
      .filter((path) => path && !path.includes("\ufffd") && isLeftOut(path));
    if (leftOut.length > 0)
      await git(entry, ["update-index", "--skip-worktree", "-z", "--stdin"], `${leftOut.join("\0")}\0`);
    if (sandbox.canMount) writeFileSync(join(entry, "git", ALTERNATES), `${SHOWN_OBJECTS}\n`);
    return bytesOnDisk(statsOf(join(entry, "git/index"))?.size ?? 0) + 16 * bytesOnDisk(0);
  });
}

const configFor = (commit: string): string => `[core]
  repositoryFormatVersion = ${commit.length === 64 ? "1\n[extensions]\n  objectFormat = sha256" : "0"}
[user]
  name = Tutti
  email = tutti@localhost
[gc]
  auto = 0`;

async function git(entry: string, args: string[], input = ""): Promise<string> {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const options = { cwd: entry, env, maxBuffer: MOST_LISTED_BYTES };
  const running = promisify(execFile)("git", ["--git-dir=git", "--work-tree=.", ...args], options);
  // If git fails before it has read its input, its exit code says so.
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}
