import { type AnswerOutcome, type DocumentKey, those } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { conclude } from "../files/cleanup.ts";
import { isIntegrated } from "../files/integration.ts";
import { startNextStage } from "../review/of-answer.ts";
import { unitReviewsSuffice } from "../review/of-unit.ts";
import { raiseTier, tierForPolicy, tierForRisk } from "../review/tier.ts";
import type { Ruling } from "../review/verdicts.ts";
import { isAtWork, type RunState } from "../state.ts";
import { describeUnbacked } from "../wording.ts";
import { cancelOpenPackages } from "../work/endings.ts";
import { isLeadsNews, isRunning } from "../work/package.ts";

export type Draft = {
  readonly answer: DocumentKey;
  /** Each is a reason why the run cannot be `completed`. */
  readonly shortfalls: readonly string[];
  readonly verdicts: readonly Ruling[];
  /** Why a review that was called for gave no verdict. */
  readonly unverified: readonly string[];
  /** It has passed all that its tier asks. */
  readonly reviewed?: true;
};

const NO_OUTPUT = { claim: "The answer is whole", reason: 'it has no "output" that is valid against the schema' };

/** `steered`: a person wrote to the lead, who may therefore end the run while work is under way. */
export function takeAnswer(change: Change, outcome: AnswerOutcome, key: DocumentKey, steered: boolean): void {
  const { state } = change;
  const heardWorkers = hasHeardWorkers(state, steered);
  if (heardWorkers)
    cancelOpenPackages(change, steered ? "the lead answered without it" : "it had not started when the lead answered");
  if (!heardWorkers || !hasHeardChecks(change)) {
    state.lead = { ...state.lead, notes: [{ kind: "answer_too_early" }, ...state.lead.notes] };
    return;
  }
  raiseTier(state, tierForRisk(outcome.answer.risk), outcome.usedTools && "V1", tierForPolicy(state));
  const draft = { answer: key, shortfalls: shortfallsOf(state, outcome), verdicts: [], unverified: [] };
  state.draft = draft;
  change.emit("answer.drafted", { citations: outcome.citations.length });

  const owesOutput = lacksOutput(state, outcome) && outcome.shortOf !== "budget";
  const claims = owesOutput ? [...outcome.unbacked, NO_OUTPUT] : outcome.unbacked;
  if (claims.length > 0) change.emit("answer.challenged", { claims });
  if (claims.length > 0 && !state.challenged) {
    state.challenged = true;
    state.lead = wake(state.lead, { kind: "challenge", claims });
  } else if (unitReviewsSuffice(state)) conclude(change);
  else startNextStage(change, draft);
}

const hasHeardWorkers = (state: RunState, mayLeaveWork: boolean): boolean =>
  !state.steered && !state.packages.some((pkg) => isLeadsNews(pkg) || (isRunning(pkg) && !mayLeaveWork));

/** Whatever a person says, an answer is about files that have been merged and checked. */
function hasHeardChecks(change: Change): boolean {
  const { state } = change;
  const hasNews = state.merged?.news || state.lead.notes.some(({ kind }) => kind === "baseline");
  return !isAtWork(state) && isIntegrated(change) && !hasNews;
}

const lacksOutput = ({ wantsOutput }: RunState, { answer }: AnswerOutcome): boolean =>
  wantsOutput === true && answer.output === undefined;

function shortfallsOf(state: RunState, outcome: AnswerOutcome): string[] {
  const { answer, unbacked, shortOf } = outcome;
  return those(
    answer.status === "partial" && "The lead says that it could not do all of the task.",
    shortOf === "output" && "The answer was cut off at the model's output limit.",
    shortOf === "budget" && "A cap was reached, so the answer was written from a shortened record.",
    shortOf === "effort" && "The lead used none of its tools, even when reminded. Its text is given as it is.",
    unbacked.length > 0 && `In the answer, ${describeUnbacked(unbacked)}.`,
    lacksOutput(state, outcome) && "The answer has no output that is valid against the schema.",
    state.closing && state.refusals > 0 && `Work that the lead asked for was not done: ${state.closing}.`,
  );
}
