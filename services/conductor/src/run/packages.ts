import type { PackageStatus } from "@tutti/contract";
import { clip, type DocumentKey, type ReportOutcome, type StoppedOutcome } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { describeUnread } from "./coverage.ts";
import { noteEvidence } from "./rounds.ts";
import { type Agent, isOpen, type PackageState, partsOf, wake } from "./state.ts";
import { startUnitReview } from "./unit-review.ts";
import { describeStop, describeUnbacked } from "./wording.ts";

export type Staffed = PackageState & { agent: Agent };

/** A report is accepted only when it says `complete` and the receipts back every claim in it. */
export function takeReport(change: Change, returned: Staffed, outcome: ReportOutcome, key: DocumentKey): void {
  const { report, unbacked, edits } = outcome;
  const covered = { ...withCoverage(returned, outcome), reportChars: sizeOf(outcome) };
  const pkg = unbacked.length > 0 ? covered : withEdits(covered, edits?.length ? key : undefined);
  const unread = report.status === "complete" ? describeUnread(pkg, outcome) : undefined;
  const claim = "You reported complete without reading all of it. Read the rest, or report partial";
  const claims = unread ? [...unbacked, { claim, reason: unread }] : unbacked;
  change.state.room = Math.min(change.state.room, outcome.window ?? Infinity);
  change.emit("package.reported", { package: pkg.id, status: report.status, summary: clip(report.result, 200) });

  if (unbacked.length === 0) noteEvidence(change.state, outcome);

  if (claims.length > 0) change.emit("package.challenged", { package: pkg.id, claims });
  if (claims.length > 0 && pkg.followUps < change.state.policy.followUps) {
    change.put({ ...pkg, agent: wake(pkg.agent, { kind: "challenge", claims }), followUps: pkg.followUps + 1 });
  } else if (unbacked.length > 0) {
    const withheld = outcome.warnings?.length ? key : pkg.withheld;
    markStuck(change, { ...pkg, report: undefined, withheld }, "failed", {
      reason: "unbacked",
      detail: describeUnbacked(unbacked),
    });
  } else if (unread) markStuck(change, { ...pkg, report: key }, "partial", { reason: "unread", detail: unread });
  else if (report.status === "complete") {
    if (pkg.perUnit && pkg.edits) startUnitReview(change, { ...pkg, report: key });
    else accept(change, { ...pkg, report: key });
  } else {
    const detail = `what its worker handed in is ${report.status}`;
    markStuck(change, { ...pkg, report: key }, report.status, { reason: report.status, detail });
  }
}

export function takeStop(change: Change, returned: Staffed, stop: StoppedOutcome, key: DocumentKey): void {
  const pkg = withCoverage(stop.edits?.length ? withEdits(returned, key) : returned, stop);
  const cutShort = stop.reason === "loop" || stop.reason === "turns" || stop.reason === "cap";
  const status = cutShort ? "partial" : stop.reason === "empty" ? "blocked" : "failed";
  markStuck(change, pkg, status, { reason: stop.reason, detail: describeStop(stop) });
}

/** A batch whose worker gave no account of its reading has read nothing. */
const withCoverage = (pkg: Staffed, { coverage }: ReportOutcome | StoppedOutcome): Staffed =>
  pkg.batch?.areFiles
    ? { ...pkg, batch: { ...pkg.batch, ...(coverage ?? { partly: [], unread: pkg.batch.items }) } }
    : pkg;

const HEADING_CHARS = 150;
const sizeOf = ({ report, citations }: ReportOutcome): number =>
  JSON.stringify([report, citations]).length + HEADING_CHARS;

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
  if (!isOpen(pkg)) return pkg;
  change.emit("package.cancelled", { package: pkg.id, reason });
  for (const child of pkg.baseRole === "orchestrator" ? change.state.packages : []) {
    if (child.parent === pkg.id && child.inPlan) change.put({ ...cancelPackage(change, child, reason), inPlan: false });
  }
  const parts = partsOf(change.state, pkg.sweep?.series).map((part) => cancelPackage(change, part, reason));
  const agent = pkg.agent && change.halt(pkg.agent);
  const unitReview = pkg.unitReview && { ...pkg.unitReview, agent: change.halt(pkg.unitReview.agent) };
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

export function cancelOpenPackages(change: Change, reason: string): void {
  for (const pkg of change.state.packages) cancelPackage(change, pkg, reason);
}
