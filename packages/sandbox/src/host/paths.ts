import { execFile } from "node:child_process";
import { accessSync, constants, readdirSync, readFileSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

export const runProgram = promisify(execFile);

/** Where the service finds the system's own programs, whatever its PATH says. */
export const SYSTEM_PATH = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];
export const SYSTEM_ENV = { PATH: SYSTEM_PATH.join(":") };

/** Also true of the folder itself. */
export const contains = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);

function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const realPath = (path: string): string | undefined => ifReadable(() => realpathSync.native(path));
export const textOf = (path: string): string | undefined => ifReadable(() => readFileSync(path, "utf8"));
export const namesIn = (folder: string): string[] => ifReadable(() => readdirSync(folder)) ?? [];

export function findProgram(name: string, folders: readonly string[]): string | undefined {
  const isExecutable = (path: string): boolean => ifReadable(() => accessSync(path, constants.X_OK) ?? true) ?? false;
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

/** The paths below `folder` that fit a pattern, in which a name may end with `*`. */
export function expand(folder: string, pattern: string): string[] {
  const step = (parent: string, name: string): string[] =>
    (name.endsWith("*") ? namesIn(parent).filter((found) => found.startsWith(name.slice(0, -1))) : [name]).map(
      (found) => join(parent, found),
    );
  return pattern.split("/").reduce((parents, name) => parents.flatMap((parent) => step(parent, name)), [folder]);
}

/** Follows no link, and copes with folders that nobody may enter or change, as Go and overlays leave behind. */
export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    // What chmod could not mend, the next line reports.
    await runProgram("chmod", ["-R", "u+rwX", folder], { env: SYSTEM_ENV }).catch(() => {});
    await runProgram("rm", ["-rf", folder], { env: SYSTEM_ENV });
  });
}
