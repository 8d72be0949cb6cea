import type { FinalStatus, RunError } from "@tutti/contract";
import type { Change } from "./change.ts";
import { shortfallsOfFiles } from "./integration.ts";
import { cancelOpenPackages } from "./packages.ts";
import type { PackageState } from "./state.ts";

/**
 * Code decides the status. `completed` needs an answer with no shortfall, every package of the plan accepted, every
 * required check passed, no open finding, and nothing cut short. `cutShort` says why the run ends before its proper end, if it does.
 */
export function finish(change: Change, cutShort?: RunError): void {
  const { state } = change;
  cancelOpenPackages(change, "the run ended first");
  const { draft, packages, leftOut, checks } = state;
  if (!draft && !state.merged?.files && !packages.some(({ report }) => report))
    return end(change, "failed", [], cutShort);

  const gaps = [
    ...(cutShort ? [cutShort.message] : []),
    ...packages.filter(({ inPlan, status }) => inPlan && status !== "accepted").map(describeMissingWork),
    ...shortfallsOfFiles(change),
    ...(leftOut?.hasTest && checks.length > 0
      ? [`The checks ran without a test. Not uploaded: ${leftOut.files}.`]
      : []),
    ...(draft?.shortfalls ?? []),
    ...(draft?.review?.shortfalls ?? []),
  ];
  end(change, gaps.length === 0 ? "completed" : "partial", gaps);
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
  state.reviewer &&= change.halt(state.reviewer);
  state.waiting = undefined;
  state.end = { status, at: change.at, gaps, error };
  change.emit("run.finished", { status, error });
}
