import { clip, type DocumentKey, type ReportOutcome, type StoppedOutcome } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { noteEvidence } from "../limits/rounds.ts";
import { startUnitReview } from "../review/of-unit.ts";
import { describeUnread } from "../sweeps/coverage.ts";
import { describeStop, describeUnbacked } from "../wording.ts";
import { accept, markStuck } from "./endings.ts";
import type { Staffed } from "./package.ts";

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
