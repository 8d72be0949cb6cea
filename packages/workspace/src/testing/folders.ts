import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export function write(dir, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

export function folderWith(files) {
  const dir = mkdtempSync(join(tmpdir(), "tutti-folder-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  write(dir, files);
  return dir;
}

const AUTHOR = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

export const git = (dir, ...args) =>
  execFileSync("git", [...AUTHOR, ...args], {
    cwd: dir,
    encoding: "utf8",
    stdio: "pipe",
    env: { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" },
  });

/** All of `files` is committed, ignored or not. */
export function repositoryWith(files) {
  const dir = folderWith(files);
  git(dir, "init");
  git(dir, "add", "--force", ".");
  git(dir, "commit", "--message=First");
  return dir;
}

export const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
