import type { PackageStatus } from "@tutti/contract";
import type { Change } from "../change.ts";
import { haltReviewer } from "../review/verdicts.ts";
import { partsOf } from "../sweeps/parts.ts";
import { isOpen, type PackageState, type Staffed } from "./package.ts";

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
  if (!isOpen(pkg)) return pkg;
  change.emit("package.cancelled", { package: pkg.id, reason });
  for (const child of pkg.baseRole === "orchestrator" ? change.state.packages : []) {
    if (child.parent === pkg.id && child.inPlan) dropPackage(change, child, reason);
  }
  const parts = partsOf(change.state, pkg.sweep?.series).map((part) => cancelPackage(change, part, reason));
  const agent = pkg.agent && change.halt(pkg.agent);
  const unitReview = pkg.unitReview && haltReviewer(change, pkg.unitReview);
  return change.put({
    ...pkg,
    status: "cancelled",
    // What a sweep has found so far is still worth telling.
    news: pkg.news || parts.some(({ report }) => report),
    agent,
    unitReview,
    problem: { reason: "cancelled", detail: reason },
  });
}

/** Cancels it, and the run no longer needs it to complete. */
export function dropPackage(change: Change, pkg: PackageState, reason: string): void {
  change.put({ ...cancelPackage(change, pkg, reason), inPlan: false });
}

export function cancelOpenPackages(change: Change, reason: string): void {
  for (const pkg of change.state.packages) cancelPackage(change, pkg, reason);
}
