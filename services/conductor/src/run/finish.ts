import type { FinalStatus, RunError } from "@tutti/contract";
import { someOf, those } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { settleCleanup } from "./files/cleanup.ts";
import { shortfallsOfFiles } from "./files/integration.ts";
import { haltReviewer } from "./review/verdicts.ts";
import { shortfallsOfSweeps } from "./sweeps/coverage.ts";
import { cancelOpenPackages } from "./work/endings.ts";
import { isOwed, type PackageState } from "./work/package.ts";

/**
 * Code decides the status: `failed` with nothing to hand over, `completed` with no shortfall, and otherwise `partial`.
 * `cutShort` says why the run ends before its answer has passed, if it does.
 */
export function finish(change: Change, cutShort?: RunError): void {
  const { state } = change;
  // A cleanup comes after the answer has passed, so whatever cuts it short takes nothing from that.
  const trouble = state.cleanup ? undefined : cutShort;
  settleCleanup(change);
  cancelOpenPackages(change, "the run ended first");
  const hasSomething = state.draft || state.merged?.files || state.packages.some(({ report }) => report);
  if (!hasSomething) return end(change, "failed", [], trouble);
  const gaps = those(trouble?.message, ...shortfallsOfRun(change));
  end(change, gaps.length === 0 ? "completed" : "partial", gaps);
}

/** All that keeps the run from being `completed`: in its work, its files, and its answer with the review of that. */
export function shortfallsOfRun(change: Change): string[] {
  const { draft, packages, leftOut, checks, abandoned } = change.state;
  return those(
    ...packages.filter(isOwed).map(describeMissingWork),
    abandoned && `The plan that you gave asks for ${someOf(abandoned)}, which the lead dropped.`,
    ...shortfallsOfSweeps(change.state),
    ...shortfallsOfFiles(change),
    leftOut?.hasTest && checks.length > 0 && `The checks ran without a test. Not uploaded: ${leftOut.files}.`,
    ...(draft
      ? [...draft.shortfalls, ...draft.unverified, ...draft.verdicts.flatMap(({ shortfalls }) => shortfalls)]
      : []),
  );
}

export function cancel(change: Change): void {
  cancelOpenPackages(change, "the run was cancelled");
  end(change, "cancelled", []);
}

export const describeMissingWork = ({ id, status, problem }: PackageState): string =>
  `Package "${id}" ${status === "cancelled" ? "was cancelled" : "was not accepted"}: ${problem?.detail}.`;

function end(change: Change, status: FinalStatus, gaps: string[], error?: RunError): void {
  const { state } = change;
  for (const agent of ["lead", "baseline", "checker"] as const) state[agent] = change.halt(state[agent]);
  state.reviewers = state.reviewers.map((reviewer) => haltReviewer(change, reviewer));
  for (const agent of [state.design?.author, state.design?.skeptic?.agent]) if (agent) change.halt(agent);
  state.design = undefined;
  state.waiting = undefined;
  state.gated = [];
  state.end = { status, at: change.at, gaps, error };
  change.emit("run.finished", { status, error });
}
