import type { FileChange } from "@tutti/contract";
import {
  type CheckRun,
  type CheckStanding,
  type ChecksOutcome,
  type DocumentKey,
  head,
  type Integration,
  type MergeOutcome,
  plural,
  someOf,
  tail,
} from "@tutti/shared/protocol";
import type { Documents } from "./desk.ts";
import { bullets, type Letter } from "./letter.ts";
import { DIFF_ATTACHMENT } from "./names.ts";

const DIFF_CHARS = 30_000;
/** Shared among the checks that failed. */
const OUTPUT_CHARS = 22_000;
const PASSING_OUTPUT_CHARS = 400;
const MOST_FILES = 100;

/** `isOld`: the changes have been checked by now, and how the checks went before is said with that. */
export function writeBaseline(letter: Letter, { runs }: ChecksOutcome, commands: string[], isOld: boolean): void {
  const fresh = runs.filter(({ command, cannotStart }) => commands.includes(command) && (cannotStart || !isOld));
  for (const run of fresh)
    writeRun(
      letter,
      run,
      fresh,
      run.cannotStart ? "to start, and is dropped. A new plan may name another" : "on the untouched files",
    );
}

export function writeResults(
  letter: Letter,
  results: DocumentKey,
  checks: CheckStanding[],
  documents: Documents,
): void {
  const { runs, withOriginals, withoutNewTests } = documents<ChecksOutcome>(results);
  for (const run of runs) {
    const { before, required } = checks.find(({ command }) => command === run.command) ?? {};
    const history = `It ${before ? "passed" : "failed"} before${run.passed ? "" : required ? ", and must pass" : ", so it does not bind"}`;
    writeRun(letter, run, runs, `on the merged changes. ${history}`);
  }
  const needy = withoutNewTests.filter(({ passed }) => !passed);
  for (const run of needy) writeRun(letter, run, needy, "without the new tests. See that they do not rig the others");
  const cheated = withOriginals.filter(({ passed }) => !passed);
  for (const run of cheated)
    writeRun(letter, run, cheated, "once the tests and their configuration are put back as they were");
  if (cheated.length > 0) {
    letter.say(
      "So the pass does not count. Mend the code instead. If the task itself needs those edits, the lead must say why in a plan's changesTests.",
    );
  }
}

function writeRun(letter: Letter, { command, passed, output }: CheckRun, all: CheckRun[], where: string): void {
  const room = passed ? PASSING_OUTPUT_CHARS : Math.floor(OUTPUT_CHARS / all.filter((run) => !run.passed).length);
  const shown = output.length > room ? `…\n${tail(output, room).replace(/^.*\n(?!$)/, "")}` : output;
  const heading = `The check ${JSON.stringify(command)} ${passed ? "passes" : "fails"} ${where}`;
  letter.data(heading, shown.trim() || "(no output)", { source: command, of: "command" });
}

export function writeIntegration(
  letter: Letter,
  { merge, results, checks, changesTests }: Integration,
  documents: Documents,
): void {
  const { files, diff, conflicts } = documents<MergeOutcome>(merge);
  if (writeDiff(letter, "The merged changes", { files, diff })) {
    letter.attach(DIFF_ATTACHMENT, merge);
    letter.say(`The diff is cut short. All of it is in the file "${DIFF_ATTACHMENT}".`);
  }
  const tests = files.filter(({ test }) => test).map(({ path }) => path);
  if (tests.length > 0) {
    const why = changesTests ? `\nThe reason given: ${changesTests}` : "";
    letter.data(
      "Existing tests, or what configures the checks, were changed. See that nothing was weakened",
      `${someOf(tests, 30)}${why}`,
    );
  }
  writeConflicts(letter, conflicts);
  if (results) writeResults(letter, results, checks, documents);
  else if (checks.length === 0) letter.say("This run has no check, so nothing has been run on these changes.");
}

/** Says whether it had to be cut short. */
export function writeDiff(
  letter: Letter,
  heading: string,
  { files, diff }: Pick<MergeOutcome, "files" | "diff">,
): boolean {
  const isCut = diff.length > DIFF_CHARS;
  if (isCut) letter.data(`${plural(files.length, "file")} changed`, bullets(files.slice(0, MOST_FILES).map(fileLine)));
  letter.diff(`${heading}. Your tools now see the files with these in them`, head(diff, DIFF_CHARS), files);
  return isCut;
}

export function writeConflicts(letter: Letter, conflicts: MergeOutcome["conflicts"]): void {
  for (const { path, between, sides } of conflicts.slice(0, 10)) {
    letter.data(`The changes of ${someOf(between)} conflict`, `${path}\n${sides}`, { source: path });
  }
}

const fileLine = ({ path, status, added = 0, removed = 0 }: FileChange): string =>
  `${path} (${status}, +${added} -${removed})`;
