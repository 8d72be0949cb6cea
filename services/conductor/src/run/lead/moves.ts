import type { FollowUp, Plan } from "@tutti/contract";
import { type DocumentKey, type Outcome, those } from "@tutti/shared/protocol";
import { tell, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { commandsOf } from "../files/checks.ts";
import { isIntegrated } from "../files/integration.ts";
import { finish } from "../finish.ts";
import { close } from "../limits/closing.ts";
import { keepConfidential } from "../limits/confidential.ts";
import { countRound, describeBarren } from "../limits/rounds.ts";
import { isSteering } from "../people/messages.ts";
import { waitForPerson } from "../people/waiting.ts";
import { checkPlan, MOST_REFUSALS } from "../plans/check.ts";
import { propose } from "../plans/proposal.ts";
import { isAtWork } from "../state.ts";
import { describeStop } from "../wording.ts";
import { isReady } from "../work/dispatch.ts";
import { cancelOpenPackages } from "../work/endings.ts";
import { followUp } from "../work/follow-ups.ts";
import { isAccepted, isLeadsNews, isOwed, isRunning } from "../work/package.ts";
import { takeAnswer } from "./answer.ts";

export function takeLeadOutcome(change: Change, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  if (outcome.kind === "question") {
    // A message that came meanwhile may well be the answer.
    if (!state.lead.notes.some(isSteering)) waitForPerson(change, { reason: "question", message: outcome.question });
    return;
  }

  // The lead has now seen the checkpoints that it was told of.
  for (const pkg of state.packages) {
    if (pkg.checkpoint && isAccepted(pkg) && !pkg.news) change.put({ ...pkg, checkpoint: false });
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
  const { state } = change;
  if (!keepConfidential(change, plan)) return;
  const faults = state.closing ? [] : faultsOf(change, plan);
  const reasons = faults.length > 0 ? faults : those(beginRound(change));
  if (reasons.length > 0) return refuse(change, "plan.rejected", reasons);
  state.refusals = 0;
  propose(change, plan, "lead");
}

function faultsOf(change: Change, plan: Plan): string[] {
  const check = checkPlan(change.state, plan, { by: "lead" });
  if (!check.ok) return check.reasons;
  const isIdle = check.packages.every(({ kept }) => kept) && !workRemains(change) && !changesTheTerms(change, plan);
  return isIdle ? ["Every package in this plan is already accepted. Answer, or plan new work."] : [];
}

function takeFollowUps(change: Change, followUps: FollowUp[]): void {
  const { state } = change;
  const { rounds } = state;
  const bar = beginRound(change);
  const reasons = bar ? [bar] : followUps.flatMap((request) => followUp(change, request) ?? []);
  if (reasons.length === 0) state.refusals = 0;
  else refuse(change, "lead.refused", reasons);
  // A round that did not start has not come back empty.
  if (reasons.length === followUps.length) state.rounds = rounds;
}

/** Asking for work when all is in begins a new round. Returns why no work may start, if none may. */
function beginRound(change: Change): string | undefined {
  const { state } = change;
  if (!state.packages.some(isRunning)) {
    const { rounds, isBarren } = countRound(state, state.rounds);
    state.rounds = rounds;
    if (isBarren) close(change, describeBarren(state));
  }
  return state.closing && `No more work can start: ${state.closing}.`;
}

function takeWait(change: Change): void {
  if (workRemains(change) || change.state.steered) return;
  refuse(change, "lead.refused", ["No package is under way or able to start, so there is nothing to wait for."]);
}

const workRemains = (change: Change): boolean =>
  isAtWork(change.state) ||
  change.state.merged?.news === true ||
  change.state.packages.some((pkg) => isLeadsNews(pkg) || isReady(change, pkg));

function changesTheTerms({ state }: Change, { packages, checks = [], changesTests }: Plan): boolean {
  const dropsWork = state.packages.some((old) => isOwed(old) && !packages.some(({ id }) => id === old.id));
  const addsCheck = checks.some((command) => !commandsOf(state).includes(command.trim()));
  return dropsWork || addsCheck || (changesTests !== undefined && !state.changesTests);
}

/** After the last refusal in a row the lead may only answer, and after one more the run ends without it. */
function refuse(change: Change, event: "plan.rejected" | "lead.refused", reasons: string[]): void {
  const { state } = change;
  change.emit(event, { reasons });
  state.refusals++;
  const note = { kind: "refusal", reasons } as const;
  if (state.refusals < MOST_REFUSALS) state.lead = wake(state.lead, note);
  else if (isAtWork(state)) state.lead = tell(state.lead, note);
  else if (state.refusals === MOST_REFUSALS) {
    close(change, `${MOST_REFUSALS} of the lead's moves in a row were refused`);
    state.lead = wake(state.lead, note);
  } else finish(change, { code: "lead_refused", message: `The lead's moves kept being refused: ${reasons.join(" ")}` });
}
