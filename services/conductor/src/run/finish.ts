import type { FinalStatus, RunError } from "@tutti/contract";
import { someOf } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { settleCleanup } from "./files/cleanup.ts";
import { shortfallsOfFiles } from "./files/integration.ts";
import { shortfallsOfSweeps } from "./sweeps/coverage.ts";
import { cancelOpenPackages } from "./work/endings.ts";
import type { PackageState } from "./work/package.ts";

/**
 * Code decides the status. `completed` needs an answer with no shortfall, every package of the plan accepted, every
 * required check passed, no open finding, and nothing cut short. `cutShort` says why the run ends before its proper end, if it does.
 */
export function finish(change: Change, cutShort?: RunError): void {
  const { state } = change;
  // A cleanup comes after the answer has passed, so whatever cuts it short takes nothing from that.
  const trouble = state.cleanup ? undefined : cutShort;
  settleCleanup(change);
  cancelOpenPackages(change, "the run ended first");
  if (!state.draft && !state.merged?.files && !state.packages.some(({ report }) => report))
    return end(change, "failed", [], trouble);
  const gaps = [...(trouble ? [trouble.message] : []), ...gapsOf(change)];
  end(change, gaps.length === 0 ? "completed" : "partial", gaps);
}

export function gapsOf(change: Change): string[] {
  const { draft, packages, leftOut, checks, abandoned } = change.state;
  return [
    ...packages.filter(({ inPlan, status }) => inPlan && status !== "accepted").map(describeMissingWork),
    ...(abandoned ? [`The plan that you gave asks for ${someOf(abandoned)}, which the lead dropped.`] : []),
    ...shortfallsOfSweeps(change.state),
    ...shortfallsOfFiles(change),
    ...(leftOut?.hasTest && checks.length > 0
      ? [`The checks ran without a test. Not uploaded: ${leftOut.files}.`]
      : []),
    ...(draft
      ? [...draft.shortfalls, ...draft.unverified, ...draft.verdicts.flatMap(({ shortfalls }) => shortfalls)]
      : []),
  ];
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
  state.reviewers = state.reviewers.map((reviewer) => ({ ...reviewer, agent: change.halt(reviewer.agent) }));
  for (const agent of [state.design?.author, state.design?.skeptic?.agent]) if (agent) change.halt(agent);
  state.design = undefined;
  state.waiting = undefined;
  state.gated = [];
  state.end = { status, at: change.at, gaps, error };
  change.emit("run.finished", { status, error });
}
