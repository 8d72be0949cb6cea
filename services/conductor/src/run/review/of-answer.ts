import type { Lens, Verdict } from "@tutti/contract";
import { CHARTER, type DocumentKey, type Note, type Outcome } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { conclude } from "../files/cleanup.ts";
import { integrationOf } from "../files/integration.ts";
import { mergedLayer } from "../files/layers.ts";
import { finish } from "../finish.ts";
import type { Draft } from "../lead/answer.ts";
import { startRepair } from "../limits/repairs.ts";
import { packagesAtOnce, passesOnly, seatsTaken } from "../limits/seats.ts";
import type { RunState } from "../state.ts";
import { coverageOf, describeCoverage } from "../sweeps/coverage.ts";
import { isAccepted, isHandedOver } from "../work/package.ts";
import { stagesAt } from "./tier.ts";
import { askToReview, assignReviewer, findingsNote, newReviewer, type Reviewer, readVerdict } from "./verdicts.ts";

const THE_ANSWER = { of: "answer" } as const;

export const isUnderReview = ({ reviewers }: RunState): boolean =>
  reviewers.some(({ agent }) => agent.activity !== "idle");

function keep(state: RunState, reviewer: Reviewer): void {
  const place = state.reviewers.findIndex(({ lens }) => lens === reviewer.lens);
  state.reviewers = place < 0 ? [...state.reviewers, reviewer] : state.reviewers.with(place, reviewer);
}

/** Starts the first stage that has not passed the draft. When all have, the run concludes. */
export function startNextStage(change: Change, draft: Draft): void {
  const { state } = change;
  const lenses = stagesAt(state.policy, state.tier).find(
    (stage) => !stage.some((lens) => draft.verdicts.some((ruling) => ruling.lens === lens)),
  );
  if (!lenses) return conclude(change);
  for (const lens of lenses) {
    const reviewer = state.reviewers.find((each) => each.lens === lens) ?? hireReviewer(state, lens);
    keep(state, askToReview(change, reviewer, THE_ANSWER, reviewNote(state, draft, reviewer)));
  }
}

const hireReviewer = (state: RunState, lens: Lens): Reviewer =>
  newReviewer(lens, lens, passesOnly(state.caps) || seatsTaken(state) >= state.caps.agents);

/** What there is to show a reviewer, but for the answer. Never a worker's own account. */
function material({ contract, packages, messages, merged }: RunState) {
  const reports = packages.filter(isAccepted).flatMap(({ report }) => report ?? []);
  return { reports, all: [CHARTER, contract ?? [], reports, messages, merged?.outcome ?? []].flat() };
}

/** A reviewer keeps its seat and its context, so it is shown only what is new. */
function reviewNote(state: RunState, draft: Draft, { shown }: Reviewer): Note {
  const known = new Set(shown);
  const isNew = (key: DocumentKey | undefined): boolean => key !== undefined && !known.has(key);
  const coverage = coverageOf(state.packages);
  return {
    kind: "review",
    coverage: coverage && describeCoverage(coverage),
    tier: state.tier,
    again: known.has(CHARTER),
    answer: draft.answer,
    contract: isNew(state.contract) ? state.contract : undefined,
    reports: material(state).reports.filter(isNew),
    messages: state.messages.filter(isNew),
    integration: isNew(state.merged?.outcome) ? integrationOf(state) : undefined,
    verdicts: draft.verdicts.map(({ lens, outcome }) => ({ lens, outcome })),
  };
}

export function scheduleReviewers(change: Change): void {
  const { state } = change;
  for (const reviewer of state.reviewers.filter(({ agent }) => agent.activity === "due")) {
    const busy = state.reviewers.filter(({ agent }) => agent.activity === "busy");
    if (busy.length >= packagesAtOnce(state.caps) || (reviewer.isPass && busy.some(({ isPass }) => isPass))) continue;
    keep(state, assignReviewer(change, reviewer, mergedLayer(change)));
  }
}

export function takeAnswerVerdict(change: Change, returned: Reviewer, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  if (!state.draft) return;
  const { reviewer, ruling, whyNone } = readVerdict(change, returned, THE_ANSWER, outcome, key);
  keep(state, ruling ? { ...reviewer, shown: material(state).all } : reviewer);

  // The reflector's word closes a run, so only its plain pass will do.
  const hedged =
    ruling?.lens === "reflector" && ruling.verdict === "pass_with_risk" && "the reflector did not pass it outright";
  const doubt = whyNone ?? hedged;
  const { verdicts, unverified } = state.draft;
  const draft = {
    ...state.draft,
    verdicts: ruling ? [...verdicts, ruling] : verdicts,
    unverified: doubt ? [...unverified, `Not verified: ${doubt}.`] : unverified,
  };
  state.draft = draft;
  if (!isUnderReview(state)) takeStage(change, draft);
}

/** Findings are weighed by their evidence and not counted as votes: one that blocks is enough. */
function takeStage(change: Change, draft: Draft): void {
  const { state } = change;
  const failures = draft.verdicts.filter(({ verdict }) => verdict === "fail");
  if (failures.length === 0) return draft.unverified.length > 0 ? finish(change) : startNextStage(change, draft);
  if (failures.some(({ cameBack }) => cameBack) || !startRepair(change)) return finish(change);
  state.challenged = false;
  state.lead = wake(state.lead, findingsNote(failures, state.policy.repairs - state.repairs));
}

/** The worst of the verdicts on what is handed over. A review that is incomplete has none, unless it has failed. */
export function overallVerdict({ draft, packages }: RunState): Verdict["verdict"] | undefined {
  const ofUnits = packages.filter(isHandedOver).flatMap(({ unitReview }) => unitReview?.verdict ?? []);
  const verdicts = [...(draft?.verdicts ?? []).map(({ verdict }) => verdict), ...ofUnits];
  if (verdicts.includes("fail")) return "fail";
  if (draft?.unverified.length || !draft?.reviewed) return undefined;
  return verdicts.includes("pass_with_risk") ? "pass_with_risk" : verdicts[0];
}
