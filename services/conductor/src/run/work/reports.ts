import { clip, type DocumentKey, type ReportOutcome, type StoppedOutcome } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { noteEvidence } from "../limits/rounds.ts";
import { startUnitReview } from "../review/of-unit.ts";
import { stopAtCap } from "../sweeps/batches.ts";
import { describeUnread } from "../sweeps/coverage.ts";
import { describeStop, describeUnbacked } from "../wording.ts";
import { accept, markStuck } from "./endings.ts";
import { hasFollowUpLeft } from "./follow-ups.ts";
import type { Staffed } from "./package.ts";

/** A report is accepted only when it says `complete`, the receipts back every claim in it, and all was read that had to be. */
export function takeReport(change: Change, returned: Staffed, outcome: ReportOutcome, key: DocumentKey): void {
  const { state } = change;
  const { report, unbacked, edits } = outcome;
  const isBacked = unbacked.length === 0;
  const covered = { ...withCoverage(returned, outcome), reportChars: sizeOf(outcome) };
  const pkg = isBacked ? withEdits(covered, edits?.length ? key : undefined) : covered;
  state.room = Math.min(state.room, outcome.window ?? Infinity);
  change.emit("package.reported", { package: pkg.id, status: report.status, summary: clip(report.result, 200) });
  if (isBacked) noteEvidence(state, outcome);

  const unread = report.status === "complete" ? describeUnread(pkg, outcome) : undefined;
  const claims = unread ? [...unbacked, { claim: READ_IT_ALL, reason: unread }] : unbacked;
  if (claims.length > 0) {
    change.emit("package.challenged", { package: pkg.id, claims });
    if (hasFollowUpLeft(state, pkg))
      return void change.put({
        ...pkg,
        agent: wake(pkg.agent, { kind: "challenge", claims }),
        followUps: pkg.followUps + 1,
      });
  }
  if (!isBacked) return withhold(change, pkg, outcome, key);

  const reported = { ...pkg, report: key };
  if (unread) markStuck(change, reported, "partial", { reason: "unread", detail: unread });
  else if (report.status !== "complete")
    markStuck(change, reported, report.status, {
      reason: report.status,
      detail: `what its worker handed in is ${report.status}`,
    });
  else if (pkg.perUnit && pkg.edits) startUnitReview(change, reported);
  else accept(change, reported);
}

const READ_IT_ALL = "You reported complete without reading all of it. Read the rest, or report partial";

/** Nobody is shown a report with unbacked claims, but the user still gets its warnings. */
function withhold(change: Change, pkg: Staffed, { unbacked, warnings }: ReportOutcome, key: DocumentKey): void {
  const withheld = warnings?.length ? key : pkg.withheld;
  markStuck(change, { ...pkg, report: undefined, withheld }, "failed", {
    reason: "unbacked",
    detail: describeUnbacked(unbacked),
  });
}

export function takeStop(change: Change, returned: Staffed, stop: StoppedOutcome, key: DocumentKey): void {
  const pkg = withCoverage(stop.edits?.length ? withEdits(returned, key) : returned, stop);
  const cutShort = stop.reason === "loop" || stop.reason === "turns" || stop.reason === "cap";
  const status = cutShort ? "partial" : stop.reason === "empty" ? "blocked" : "failed";
  markStuck(change, pkg, status, { reason: stop.reason, detail: describeStop(stop) });
  if (stop.reason === "cap") stopAtCap(change, pkg);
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
