import { type CheckRun, type CheckStanding, type ChecksOutcome, clip, type DocumentKey } from "@tutti/shared/protocol";
import type { RunState } from "../state.ts";

export type CheckState = {
  readonly command: string;
  readonly byUser: boolean;
  /** The task is to make it pass. */
  readonly toFix: boolean;
  /** How it went on the untouched files, and where that is stored. */
  readonly before?: { passed: boolean; results: DocumentKey };
};

/** The user's checks must pass. One of the lead's that was failing before binds only if the task is to fix it. */
export const standingOfCheck = ({ command, byUser, toFix, before }: CheckState): CheckStanding => ({
  command,
  required: byUser || toFix || before?.passed !== false,
  before: before?.passed,
});

/** Replanning never drops a check, nor makes one bind less. */
export function addChecks(state: RunState, commands: readonly string[], { byUser = false, toFix = false }): void {
  const wanted = new Set(commands.map((command) => command.trim()));
  const known = state.checks.map((check) =>
    wanted.delete(check.command) ? { ...check, byUser: check.byUser || byUser, toFix: check.toFix || toFix } : check,
  );
  state.checks = [...known, ...[...wanted].map((command) => ({ command, byUser, toFix }))];
}

export const commandsOf = ({ checks }: RunState): string[] => checks.map(({ command }) => command);

export function shortfallsOfChecks(checks: CheckStanding[], { runs, withOriginals }: ChecksOutcome): string[] {
  const passesIn = (results: CheckRun[], command: string): boolean | undefined =>
    results.find((run) => run.command === command)?.passed;
  return checks.flatMap(({ command, required }) => {
    // Tests that were edited into passing are a fault, whether or not the check binds.
    if (passesIn(withOriginals, command) === false)
      return `${quoted(command)} passes only because tests or their configuration were changed.`;
    return required && !passesIn(runs, command) ? `The check ${quoted(command)} fails.` : [];
  });
}

export const shortfallsOfBaseline = (checks: CheckStanding[]): string[] =>
  checks
    .filter(({ required, before }) => required && !before)
    .map(({ command, before }) => `The check ${quoted(command)} ${before === false ? "fails" : "did not finish"}.`);

const quoted = (command: string): string => `\`${clip(command, 200)}\``;
