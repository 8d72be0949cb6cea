import type { RunResult } from "@tutti/contract";
import { type ChecksOutcome, type MergeOutcome, plural, type RunStore, someOf } from "@tutti/shared";
import { standingOfCheck } from "../run/files/checks.ts";
import type { RunState } from "../run/state.ts";

export type FilesResult = Pick<RunResult, "checks" | "changes" | "gaps"> &
  Pick<RunResult["verification"], "checked" | "notChecked">;

const OUTPUT_CHARS = 2000;

/** The run's latest merge. It stays with the run, whatever its status. */
export async function mergeOf({ id, merged }: RunState, runs: RunStore): Promise<MergeOutcome | undefined> {
  const [merge] = await runs.documents<MergeOutcome>(id, merged ? [merged.outcome] : []);
  return merge;
}

/** The changes, and how the checks went on the final files. With no change, those are the untouched ones. */
export async function describeFiles(state: RunState, runs: RunStore): Promise<FilesResult> {
  const { id, merged } = state;
  const keys = merged
    ? [merged.results ?? []].flat()
    : [...new Set(state.checks.flatMap(({ before }) => before?.results ?? []))];
  const [merge, outcomes] = await Promise.all([mergeOf(state, runs), runs.documents<ChecksOutcome>(id, keys)]);
  const changes = merge?.files ?? [];
  const withOriginals = outcomes.flatMap((outcome) => outcome.withOriginals);

  const checks = state.checks.map(standingOfCheck).flatMap((standing) => {
    const ofCheck = [...outcomes.flatMap((outcome) => outcome.runs), ...withOriginals].filter(
      ({ command }) => command === standing.command,
    );
    // A pass that needed the tests to be edited is not a pass.
    const failure = ofCheck.find(({ passed }) => !passed);
    const output = failure?.output.slice(-OUTPUT_CHARS).toWellFormed();
    return ofCheck.length > 0 ? { ...standing, passed: !failure, output } : [];
  });
  const excused = checks.filter(({ passed, required }) => !passed && !required);
  const gaps = excused.map(({ command }) => `The check \`${command}\` fails, as it did before any change.`);

  const checked: string[] = [];
  const notChecked = [...new Set(outcomes.flatMap(({ shortcomings }) => shortcomings))];
  if (checks.length > 0) checked.push(`The service ran ${plural(checks.length, "check")} on the final files.`);
  else if (changes.length > 0) notChecked.push("No check was run on the changes.");
  if (state.leftOut) notChecked.push(`Not uploaded, and so seen by no agent or check: ${state.leftOut.files}.`);
  if (outcomes.some(({ withoutNewTests }) => withoutNewTests.some(({ passed }) => !passed)))
    notChecked.push("The checks pass only with the tests that the change adds.");
  const tests = someOf(changes.filter(({ test }) => test).map(({ path }) => path));
  if (withOriginals.length > 0) checked.push(`The checks were run again without the edits to ${tests}.`);
  else if (tests)
    notChecked.push(
      `The edits to ${tests} were taken as they are${state.changesTests ? `: ${state.changesTests}` : "."}`,
    );
  return { checks, changes, gaps, checked, notChecked };
}
