import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command, Outcome } from "@tutti/sandbox";
import { readPlainFile } from "../disk/files.ts";
import { statsOf } from "../disk/walk.ts";
import type { Booth } from "./booth.ts";

/** A program of the operator's choosing. Unlike an agent's command it has the network, and input. */
export type Guest = {
  /** Given on stdin, and in the file that `TUTTI_BRIEF_FILE` names. */
  brief: string;
  variables: Record<string, string>;
  /** Further paths that it may read. */
  paths: readonly string[];
  timeoutMs: number;
  /** Awaited once the copy is ready, just before the program starts. */
  beforeStart(): Promise<void>;
};

export const MOST_STDOUT_BYTES = 32 * 2 ** 20;

const BRIEF = ".guest-brief";
const STDOUT = ".guest-stdout";
/** The session's own HOME holds caches and the registries' settings, so the guest gets a new one. */
const OPENING = `export TUTTI_BRIEF_FILE="$HOME/${BRIEF}"
exec <"$TUTTI_BRIEF_FILE" >"$HOME/${STDOUT}"
export HOME="$HOME/guest"
mkdir "$HOME" || exit
`;

/** Once for each booth. `output` holds only stderr; `stdout` is whole, or undefined if it is past its limit. */
export async function runGuest(booth: Booth, command: Command, guest: Guest): Promise<Outcome & { stdout?: string }> {
  const { home } = booth.session;
  writeFileSync(join(home, BRIEF), guest.brief, { flag: "wx" });
  await guest.beforeStart();
  const outcome = await booth.run({
    ...command,
    command: `${OPENING}${command.command}`,
    mounts: [...(command.mounts ?? []), ...guest.paths.map((from) => ({ kind: "read-only", from }) as const)],
    env: { ...guest.variables, ...command.env },
    network: true,
    ownVariablesOnly: true,
    timeoutMs: guest.timeoutMs,
  });
  const stats = statsOf(join(home, STDOUT));
  if (!stats?.isFile()) return { ...outcome, stdout: "" };
  if (stats.size > MOST_STDOUT_BYTES) return outcome;
  return { ...outcome, stdout: readPlainFile(join(home, STDOUT), stats.size).toString() };
}
