import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Equipment } from "@tutti/contract";
import type { Settings } from "../settings/index.ts";

/** Really runs git and, if the process runs commands, one command in the sandbox. */
export async function tryEquipment(settings: Settings, { runsCommands = true } = {}): Promise<Equipment> {
  const [git, sandbox] = await Promise.all([tryGit(), runsCommands ? trySandbox(settings) : undefined]);
  return { git, sandbox };
}

async function tryGit(): Promise<Equipment["git"]> {
  try {
    const { stdout } = await promisify(execFile)("git", ["--version"], { timeout: 10_000 });
    return { version: stdout.trim().replace(/^git version /, "") };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "ENOENT" ? "git is not on PATH" : `git does not run (${message.trim()})`;
    return { fault: `${cause}, so changes cannot be merged or repositories fetched. Install git.` };
  }
}

async function trySandbox(settings: Settings): Promise<Equipment["sandbox"]> {
  try {
    const { openSandbox } = await import("@tutti/sandbox");
    const { kind, shortcomings } = await openSandbox(settings);
    return { kind, shortcomings: [...shortcomings] };
  } catch (error) {
    return { fault: (error as Error).message };
  }
}
