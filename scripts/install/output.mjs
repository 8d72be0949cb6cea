import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Only to end a hang: an installation from git fetches and builds everything. */
export const TIMEOUT_MS = 600_000;

/** The stdout of a command that must succeed. */
export async function output(command, args, options = {}) {
  try {
    return (await promisify(execFile)(command, args, { timeout: TIMEOUT_MS, ...options })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
