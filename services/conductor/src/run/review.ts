import { blocksAcceptance, type Finding } from "@tutti/contract";
import { CHARTER, clip, type DocumentKey, type Outcome, type VerdictOutcome } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { fingerprint } from "./fingerprint.ts";
import { finish } from "./finish.ts";
import { integrationOf } from "./integration.ts";
import { startRepair } from "./repair.ts";
import { reviewerModel } from "./schedule.ts";
import { passesOnly } from "./seats.ts";
import { type Agent, newAgent, wake } from "./state.ts";
import { describeStop, describeUnbacked } from "./wording.ts";

/** The reviewer gets the contract, the draft, the diff, the checks and the evidence, never a worker's own account. It keeps its seat. */
export function startReview(change: Change, answer: DocumentKey): void {
  const { state } = change;
  const reports = state.packages.flatMap(({ status, report }) => (status === "accepted" && report) || []);
  const reviewer = state.reviewer ?? newAgent(passesOnly(state.caps) ? "review-pass" : "verifier");
  const before = new Set(state.reviewed.before);
  const unseen = (keys: readonly DocumentKey[]): DocumentKey[] => keys.filter((key) => !before.has(key));
  const contract = state.contract ? [state.contract] : [];
  const merge = state.merged ? [state.merged.outcome] : [];
  state.reviewed = { ...state.reviewed, now: [CHARTER, ...contract, ...reports, ...state.messages, ...merge] };
  state.reviewer = wake(reviewer, {
    kind: "review",
    tier: state.tier,
    again: before.has(CHARTER),
    answer,
    contract: unseen(contract)[0],
    reports: unseen(reports),
    messages: unseen(state.messages),
    integration: unseen(merge).length > 0 ? integrationOf(state) : undefined,
  });
  state.challenged = false;
  change.emit("review.started", { agent: reviewer.id, model: reviewerModel(state), tier: state.tier });
}

/** Anything but a verdict that the receipts back leaves the answer not verified: neither passed nor failed. */
export function takeReviewerOutcome(change: Change, reviewer: Agent, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  const notVerified = (why: string): void => finish(change, { code: "not_verified", message: `Not verified: ${why}.` });
  if (outcome.kind !== "verdict") return notVerified(outcome.kind === "stopped" ? describeStop(outcome) : "no verdict");
  if (outcome.unbacked.length === 0) return takeVerdict(change, outcome, key);

  change.emit("verdict.challenged", { claims: outcome.unbacked });
  if (state.challenged) return notVerified(`in the reviewer's verdict, ${describeUnbacked(outcome.unbacked)}`);
  state.challenged = true;
  state.reviewer = wake(reviewer, { kind: "challenge", claims: outcome.unbacked });
}

function takeVerdict(change: Change, outcome: VerdictOutcome, key: DocumentKey): void {
  const { state } = change;
  const { findings = [] } = outcome.verdict;
  const blocking = findings.filter(blocksAcceptance);
  const verdict = blocking.length > 0 ? "fail" : outcome.verdict.verdict;
  const shortfalls = verdict === "fail" ? describeFailure(blocking) : [];
  state.draft &&= { ...state.draft, review: { verdict, outcome: key, shortfalls } };
  change.emit("verdict.returned", { verdict, findings });

  const hashes = blocking.map(({ criterion, evidence }) => fingerprint(`${criterion} ${evidence}`.toLowerCase()));
  const cameBack = hashes.some((hash) => state.repairing.includes(hash));
  if (verdict !== "fail" || cameBack || !startRepair(change)) return finish(change);

  state.reviewed = { before: state.reviewed.now, now: [] };
  state.repairing = hashes;
  state.challenged = false;
  state.lead = wake(state.lead, { kind: "findings", verdict: key, repairsLeft: state.policy.repairs - state.repairs });
}

function describeFailure(blocking: Finding[]): string[] {
  if (blocking.length === 0) return ["The reviewer failed the answer."];
  return blocking
    .slice(0, 20)
    .map(
      ({ severity, criterion, evidence }) =>
        `Open ${severity} finding: ${clip(criterion, 200)}: ${clip(evidence, 400)}`,
    );
}
