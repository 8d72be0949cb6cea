import {
  type ChecksOutcome,
  type DocumentKey,
  type Integration,
  type MergeOutcome,
  type Outcome,
  someOf,
} from "@tutti/shared/protocol";
import { isTest } from "@tutti/workspace";
import type { Change } from "../change.ts";
import { fingerprint } from "../fingerprint.ts";
import { finish } from "../finish.ts";
import { repairChanges } from "../limits/repairs.ts";
import { graverClass } from "../review/tier.ts";
import type { RunState } from "../state.ts";
import { whyEnded } from "../wording.ts";
import { isOpen } from "../work/package.ts";
import { commandsOf, shortfallsOfBaseline, shortfallsOfChecks, standingOfCheck } from "./checks.ts";
import { layersToMerge, mergedLayer } from "./layers.ts";

// To integrate is to merge all the edits that count, and then to run the checks on the result.

/** The latest merge of the builders' edits. */
export type Merged = {
  /** A hash of what was merged and of what is to be checked. */
  readonly of: string;
  readonly outcome: DocumentKey;
  readonly files: number;
  /** The first few of those files, in words. */
  readonly paths: string;
  readonly results?: DocumentKey;
  /** Whether it has checks, and they all pass without the help of any test that it adds. */
  readonly vouched: boolean;
  /** Each is a reason why the run cannot be `completed`. */
  readonly shortfalls: readonly string[];
  /** The lead has not been told. */
  readonly news: boolean;
};

/** A hash of what is to be merged and checked, or undefined while nothing has been changed. */
function integrationWanted(change: Change): string | undefined {
  const layers = layersToMerge(change);
  const { checks, changesTests } = change.state;
  return layers.length > 0
    ? fingerprint([layers, checks.map(({ command, toFix }) => [command, toFix]), !changesTests])
    : undefined;
}

/** Whether the latest merge, and its checks, are of all the edits that count. */
export function isIntegrated(change: Change): boolean {
  const { merged, integrating } = change.state;
  return integrating === undefined && merged?.of === integrationWanted(change);
}

/** Once all work is in, the verifier service merges it and runs the checks. Work that starts again stops that. */
export function scheduleIntegration(change: Change): void {
  const { state } = change;
  const isAllIn = state.baseline.activity !== "busy" && !state.packages.some(isOpen);
  if (!isAllIn && !state.integrating) return;
  const wanted = integrationWanted(change);
  if (state.integrating && (!isAllIn || state.integrating !== wanted)) {
    stopIntegration(change);
    // A merge whose checks were cut off stands for nothing, and must be made again.
    if (state.merged && !state.merged.results) state.merged = { ...state.merged, of: "" };
  }
  if (!wanted) state.merged = undefined;
  if (!wanted || !isAllIn || state.integrating || state.merged?.of === wanted) return;
  state.integrating = wanted;
  state.checker = change.send(state.checker, {
    task: "merge",
    commands: commandsOf(state),
    base: layersToMerge(change),
  });
}

export function stopIntegration(change: Change): void {
  change.state.checker = change.halt(change.state.checker);
  change.state.integrating = undefined;
}

export function takeCheckerOutcome(change: Change, outcome: Outcome, key: DocumentKey): void {
  const { merged } = change.state;
  if (outcome.kind === "merge") return takeMerge(change, outcome, key);
  if (outcome.kind === "checks" && merged) return takeResults(change, merged, outcome, key);
  const why = whyEnded(outcome);
  finish(change, { code: "crashed", message: `The changes could not be merged and checked: ${why}.` });
}

function takeMerge(change: Change, { files, conflicts, originals }: MergeOutcome, key: DocumentKey): void {
  const { state } = change;
  const shortfalls = conflicts
    .slice(0, 20)
    .map(({ path, between }) => `The changes of ${someOf(between)} conflict in ${path}.`);
  state.merged = {
    of: state.integrating ?? "",
    outcome: key,
    files: files.length,
    paths: someOf(
      files.map(({ path }) => path),
      40,
    ),
    vouched: false,
    shortfalls,
    news: true,
  };
  // Several files, or a new one, is a sign that the planner rated the change too low.
  const code = files.filter(({ path }) => !isTest(path));
  if (code.length > 1 || code.some(({ status }) => status === "added"))
    state.riskClass = graverClass(state.riskClass, "elevated");
  change.emit("changes.merged", { packages: layersToMerge(change).map(({ name }) => name), files: files.length });

  if (conflicts.length === 0 && state.checks.length > 0) {
    const withOriginals = originals.length > 0 && !state.changesTests;
    state.checker = change.send(state.checker, {
      task: "run",
      commands: commandsOf(state),
      base: mergedLayer(change),
      withOriginals,
    });
    return;
  }
  state.integrating = undefined;
  if (conflicts.length === 0) return;
  change.emit("changes.conflicted", { conflicts: conflicts.map(({ path, between }) => ({ path, between })) });
  repairChanges(change, "the changes still conflict");
}

function takeResults(change: Change, merged: Merged, outcome: ChecksOutcome, key: DocumentKey): void {
  const { state } = change;
  const { runs, withOriginals, withoutNewTests } = outcome;
  for (const [tree, results] of [
    ["merged", runs],
    ["originals", [...withOriginals, ...withoutNewTests]],
  ] as const) {
    for (const { command, passed, seconds } of results)
      change.emit("check.finished", { command, tree, passed, seconds });
  }
  const checks = state.checks.map(standingOfCheck);
  const shortfalls = shortfallsOfChecks(checks, outcome);
  state.integrating = undefined;
  state.merged = {
    ...merged,
    results: key,
    vouched: [...runs, ...withoutNewTests].every(({ passed }) => passed),
    shortfalls,
  };
  if (shortfalls.length > 0)
    repairChanges(change, "the checks still fail", { kind: "failed_checks", results: key, checks });
}

export function integrationOf({ merged, checks, changesTests }: RunState): Integration | undefined {
  return (
    merged && { merge: merged.outcome, results: merged.results, checks: checks.map(standingOfCheck), changesTests }
  );
}

/** What keeps the final files from counting as verified. With no change, they are the untouched ones. */
export function shortfallsOfFiles(change: Change): string[] {
  const { merged, checks } = change.state;
  if (!isIntegrated(change)) return ["The run ended before its latest changes had been merged and checked."];
  return merged ? [...merged.shortfalls] : shortfallsOfBaseline(checks.map(standingOfCheck));
}
