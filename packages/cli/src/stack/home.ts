import { createHash } from "node:crypto";
import { accessSync, constants, lstatSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@tutti/contract";

/** A socket's path may have 103 bytes on macOS, and the longest name in the folder takes 24 of them. */
const LONGEST_FOLDER_BYTES = 79;

export const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 12);

/**
 * Makes `TUTTI_HOME` ready, and gives the folder of its sockets. That depends on nothing but the home, so that
 * commands from any shell find each other.
 */
export function socketFolder(home: string): string {
  createHome(home);
  const inHome = join(realpathSync(home), "run");
  const fits = Buffer.byteLength(inHome) <= LONGEST_FOLDER_BYTES;
  const folder = fits ? inHome : `/tmp/tutti-${process.getuid?.()}-${shortHash(inHome)}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  // Redis has no password: whoever can reach its socket can read every run.
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
    const advice = "Remove it, or choose another TUTTI_HOME.";
    throw InputError.at(folder, `must be a folder that you own and no one else can open (mode 0700). ${advice}`);
  }
  return folder;
}

export function createHome(home: string): void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // A home inside a project stays out of that project's commits and snapshots.
    if (readdirSync(home).length === 0) writeFileSync(join(home, ".gitignore"), "*\n");
    accessSync(home, constants.W_OK);
  } catch (error) {
    throw InputError.at("TUTTI_HOME", `must be a folder that you can write to: ${(error as Error).message}`);
  }
}
