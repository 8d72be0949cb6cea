import { realpathSync, statSync } from "node:fs";
import { InputError } from "@tutti/contract";

export function realFolder(dir: string): string {
  try {
    if (statSync(dir).isDirectory()) return realpathSync.native(dir);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw InputError.at(dir, code === "ENOENT" ? "does not exist" : `cannot be read (${code})`, "invalid_workspace");
  }
  throw InputError.at(dir, "is not a folder", "invalid_workspace");
}
