import { createHash } from "node:crypto";
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ModelError, type ModelRequest } from "../model.ts";

/** The files of one request to `manual`. When it is over, `waiting` is renamed to `answered` or `withdrawn`. */
export type RequestFiles = Record<"waiting" | "answered" | "withdrawn" | "reply" | "problem", string>;

/** Returns the absolute path of a folder that exists or can be made. Throws a fatal `ModelError` for any other. */
export function checkFolder(path: string): string {
  const folder = resolve(path);
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  try {
    if (!statSync(existing).isDirectory()) throw new Error(`${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
  } catch (error) {
    throw folderFailure(folder, error);
  }
  return folder;
}

export const folderFailure = (folder: string, error: unknown): ModelError =>
  new ModelError("fatal", `The manual provider cannot use ${folder}: ${(error as Error).message}`);

/**
 * Names sort by run, agent and turn. They end in a digest of the whole request, which keeps apart ids that look alike
 * once made safe, and lets a call that is repeated after a crash find the reply that was written meanwhile.
 */
export function filesOf(folder: string, { caller, messages, tools }: ModelRequest): RequestFiles {
  const digest = createHash("sha256")
    .update(JSON.stringify([caller, messages, tools]))
    .digest("hex");
  const safe = (id: string): string => id.replace(/[^\w-]+|^-/g, "_").slice(0, 60) || "_";
  const turn = `${caller.turn}`.padStart(3, "0");
  const stem = join(folder, [safe(caller.runId), safe(caller.agent), turn, digest.slice(0, 8)].join("."));
  return {
    waiting: `${stem}.waiting.md`,
    answered: `${stem}.answered.md`,
    withdrawn: `${stem}.withdrawn.md`,
    reply: `${stem}.reply.yaml`,
    problem: `${stem}.problem.txt`,
  };
}
