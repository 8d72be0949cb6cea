import type { AnswerOutcome, DocumentKey } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { finish } from "./finish.ts";
import { isIntegrated } from "./integration.ts";
import { cancelOpenPackages } from "./packages.ts";
import { startReview } from "./review.ts";
import { needsReview, raiseTier, tierForRisk } from "./router.ts";
import { isAtWork, isRunning, wake } from "./state.ts";
import { describeUnbacked } from "./wording.ts";

/** `steered`: a person wrote to the lead, who may therefore end the run while work is under way. */
export function takeAnswer(change: Change, outcome: AnswerOutcome, key: DocumentKey, steered: boolean): void {
  const { state } = change;
  const hasHeardWorkers = !state.steered && !state.packages.some((pkg) => pkg.news || (isRunning(pkg) && !steered));
  if (hasHeardWorkers) {
    cancelOpenPackages(change, steered ? "the lead answered without it" : "it had not started when the lead answered");
  }
  // Whatever a person says, an answer is about files that have been merged and checked.
  const hasHeardChecks =
    !isAtWork(state) &&
    isIntegrated(change) &&
    !state.merged?.news &&
    !state.lead.notes.some(({ kind }) => kind === "baseline");
  if (!hasHeardWorkers || !hasHeardChecks) {
    state.lead = { ...state.lead, notes: [{ kind: "answer_too_early" }, ...state.lead.notes] };
    return;
  }
  const isUnchecked = state.merged !== undefined && state.merged.files > 0 && !state.merged.vouched;
  raiseTier(
    state,
    tierForRisk(outcome.answer.risk),
    outcome.usedTools && "V1",
    isUnchecked && state.policy.uncheckedChange,
  );

  const shortfalls = shortfallsOf(outcome);
  if (state.closing && state.refusals > 0)
    shortfalls.push(`Work that the lead asked for was not done: ${state.closing}.`);
  state.draft = { answer: key, shortfalls };
  change.emit("answer.drafted", { citations: outcome.citations.length });

  if (outcome.unbacked.length > 0) {
    change.emit("answer.challenged", { claims: outcome.unbacked });
    if (!state.challenged) {
      state.challenged = true;
      state.lead = wake(state.lead, { kind: "challenge", claims: outcome.unbacked });
      return;
    }
  }
  if (needsReview(state.tier)) startReview(change, key);
  else finish(change);
}

function shortfallsOf({ answer, unbacked, shortOf }: AnswerOutcome): string[] {
  return [
    answer.status === "partial" && "The lead says that it could not do all of the task.",
    shortOf === "output" && "The answer was cut off at the model's output limit.",
    shortOf === "budget" && "A cap was reached, so the answer was written from a shortened record.",
    shortOf === "effort" && "The lead used none of its tools, even when reminded. Its text is given as it is.",
    unbacked.length > 0 && `In the answer, ${describeUnbacked(unbacked)}.`,
  ].filter((shortfall) => typeof shortfall === "string");
}
