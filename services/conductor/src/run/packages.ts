import type { PackageStatus } from "@tutti/contract";
import { clip, type DocumentKey, type ReportOutcome, type StoppedOutcome } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { noteEvidence } from "./rounds.ts";
import { type Agent, type PackageState, wake } from "./state.ts";
import { startUnitReview } from "./unit-review.ts";
import { describeStop, describeUnbacked } from "./wording.ts";

export type Staffed = PackageState & { agent: Agent };

/** A report is accepted only when it says `complete` and the receipts back every claim in it. */
export function takeReport(change: Change, returned: Staffed, outcome: ReportOutcome, key: DocumentKey): void {
  const { report, unbacked, edits } = outcome;
  const pkg = unbacked.length > 0 ? returned : withEdits(returned, edits?.length ? key : undefined);
  change.emit("package.reported", { package: pkg.id, status: report.status, summary: clip(report.result, 200) });

  if (unbacked.length === 0) noteEvidence(change.state, outcome);

  if (unbacked.length > 0) {
    change.emit("package.challenged", { package: pkg.id, claims: unbacked });
    if (pkg.followUps < change.state.policy.followUps) {
      const agent = wake(pkg.agent, { kind: "challenge", claims: unbacked });
      change.put({ ...pkg, agent, followUps: pkg.followUps + 1 });
    } else
      markStuck(
        change,
        { ...pkg, report: undefined, withheld: outcome.warnings?.length ? key : pkg.withheld },
        "failed",
        {
          reason: "unbacked",
          detail: describeUnbacked(unbacked),
        },
      );
  } else if (report.status === "complete") {
    if (pkg.perUnit && pkg.edits) startUnitReview(change, { ...pkg, report: key });
    else accept(change, { ...pkg, report: key });
  } else {
    const detail = `what its worker handed in is ${report.status}`;
    markStuck(change, { ...pkg, report: key }, report.status, { reason: report.status, detail });
  }
}

export function takeStop(change: Change, returned: Staffed, stop: StoppedOutcome, key: DocumentKey): void {
  const pkg = stop.edits?.length ? withEdits(returned, key) : returned;
  const cutShort = stop.reason === "loop" || stop.reason === "turns" || stop.reason === "cap";
  const status = cutShort ? "partial" : stop.reason === "empty" ? "blocked" : "failed";
  markStuck(change, pkg, status, { reason: stop.reason, detail: describeStop(stop) });
}

/** A verdict on earlier edits says nothing of these. */
const withEdits = (pkg: Staffed, edits: DocumentKey | undefined): Staffed => ({
  ...pkg,
  edits,
  unitReview: pkg.unitReview && { ...pkg.unitReview, verdict: undefined, outcome: undefined },
});

export function accept(change: Change, pkg: Staffed): void {
  change.put({ ...pkg, status: "accepted", problem: undefined, news: true });
  change.emit("package.accepted", { package: pkg.id });
}

export function markStuck(
  change: Change,
  pkg: Staffed,
  status: PackageStatus,
  problem: { reason: string; detail: string },
): void {
  change.put({ ...pkg, status, problem, news: true });
  change.emit("package.stuck", { package: pkg.id, ...problem });
}

/** A package that has already come back stays as it is. */
export function cancelPackage(change: Change, pkg: PackageState, reason: string): PackageState {
  if (pkg.status !== "pending" && pkg.status !== "running") return pkg;
  change.emit("package.cancelled", { package: pkg.id, reason });
  for (const child of pkg.baseRole === "orchestrator" ? change.state.packages : []) {
    if (child.parent === pkg.id && child.inPlan) change.put({ ...cancelPackage(change, child, reason), inPlan: false });
  }
  const agent = pkg.agent && change.halt(pkg.agent);
  const unitReview = pkg.unitReview && { ...pkg.unitReview, agent: change.halt(pkg.unitReview.agent) };
  return change.put({
    ...pkg,
    status: "cancelled",
    agent,
    unitReview,
    problem: { reason: "cancelled", detail: reason },
  });
}

export function cancelOpenPackages(change: Change, reason: string): void {
  for (const pkg of change.state.packages) cancelPackage(change, pkg, reason);
}
