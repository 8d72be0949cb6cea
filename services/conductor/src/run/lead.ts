import type { FollowUp, Plan } from "@tutti/contract";
import type { DocumentKey, Outcome } from "@tutti/shared/protocol";
import { takeAnswer } from "./answer.ts";
import type { Change } from "./change.ts";
import { close } from "./closing.ts";
import { finish } from "./finish.ts";
import { followUp } from "./follow-ups.ts";
import { isIntegrated } from "./integration.ts";
import { cancelOpenPackages } from "./packages.ts";
import { checkPlan } from "./plan-check.ts";
import { adoptPlan } from "./planning.ts";
import { isReady, isSteering } from "./schedule.ts";
import { isAtWork, wake } from "./state.ts";
import { waitForPerson } from "./waiting.ts";
import { describeStop } from "./wording.ts";

/** After this many refused moves in a row the lead may only answer, and after one more the run ends without it. */
const MOST_REFUSALS = 3;

export function takeLeadOutcome(change: Change, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  if (outcome.kind === "question") {
    // A message that came meanwhile may well be the answer.
    if (!state.lead.notes.some(isSteering)) waitForPerson(change, { reason: "question", message: outcome.question });
    return;
  }

  // The lead has now seen the checkpoints that it was told of.
  for (const pkg of state.packages) {
    if (pkg.checkpoint && pkg.status === "accepted" && !pkg.news) change.put({ ...pkg, checkpoint: false });
  }
  const steered = state.steered;
  state.steered = state.lead.notes.some(isSteering);

  switch (outcome.kind) {
    case "answer":
      return takeAnswer(change, outcome, key, steered);
    case "plan":
      return takePlan(change, outcome.plan);
    case "follow_ups":
      return takeFollowUps(change, outcome.followUps);
    case "stopped":
      // It gets another chance when the work under way is in, and merged.
      if (isAtWork(state)) return;
      cancelOpenPackages(change, "the lead could not go on");
      if (!isIntegrated(change)) return;
      return finish(change, { code: outcome.reason, message: `The lead could not go on: ${describeStop(outcome)}.` });
    default:
      return takeWait(change);
  }
}

function takePlan(change: Change, plan: Plan): void {
  const check = checkPlan(change.state, plan);
  if (change.state.closing) refuse(change, "plan.rejected", [noMoreWork(change.state.closing)]);
  else if (!check.ok) refuse(change, "plan.rejected", check.reasons);
  else if (check.packages.every(({ kept }) => kept) && !workRemains(change) && !changesTheTerms(change, plan)) {
    refuse(change, "plan.rejected", ["Every package in this plan is already accepted. Answer, or plan new work."]);
  } else {
    change.state.refusals = 0;
    adoptPlan(change, plan, check.packages, false);
  }
}

function takeFollowUps(change: Change, followUps: FollowUp[]): void {
  const { closing } = change.state;
  const reasons = closing ? [noMoreWork(closing)] : followUps.flatMap((request) => followUp(change, request) ?? []);
  if (reasons.length > 0) refuse(change, "lead.refused", reasons);
  else change.state.refusals = 0;
}

function takeWait(change: Change): void {
  if (workRemains(change) || change.state.steered) return;
  refuse(change, "lead.refused", ["No package is under way or able to start, so there is nothing to wait for."]);
}

const workRemains = (change: Change): boolean =>
  isAtWork(change.state) ||
  change.state.merged?.news === true ||
  change.state.packages.some((pkg) => pkg.news || isReady(change, pkg));

function changesTheTerms({ state }: Change, { packages, checks = [], changesTests }: Plan): boolean {
  const dropsWork = state.packages.some(
    ({ id, inPlan, status }) => inPlan && status !== "accepted" && !packages.some((pkg) => pkg.id === id),
  );
  const addsCheck = checks.some((command) => !state.checks.some((check) => check.command === command.trim()));
  return dropsWork || addsCheck || (changesTests !== undefined && !state.changesTests);
}

const noMoreWork = (closing: string): string => `No more work can start: ${closing}.`;

function refuse(change: Change, event: "plan.rejected" | "lead.refused", reasons: string[]): void {
  const { state } = change;
  change.emit(event, { reasons });
  state.refusals++;
  const note = { kind: "refusal", reasons } as const;
  if (state.refusals < MOST_REFUSALS) state.lead = wake(state.lead, note);
  else if (isAtWork(state)) state.lead = { ...state.lead, notes: [...state.lead.notes, note] };
  else if (state.refusals === MOST_REFUSALS) {
    close(change, `${MOST_REFUSALS} of the lead's moves in a row were refused`);
    state.lead = wake(state.lead, note);
  } else finish(change, { code: "lead_refused", message: `The lead's moves kept being refused: ${reasons.join(" ")}` });
}
