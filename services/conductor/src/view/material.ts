import type { Citation, Lens, Verdict } from "@tutti/contract";
import type { AnswerOutcome, DocumentKey, ReportOutcome, RunStore, VerdictOutcome } from "@tutti/shared";
import { modelOfReviewer } from "../run/review/verdicts.ts";
import { WARNINGS } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { isHandedOver, type PackageState } from "../run/work/package.ts";
import { describeFiles, type FilesResult } from "./files.ts";

/** A verdict on what is handed over. `unit` names the package, for the review of one. */
export type Review = { lens: Lens; verdict: Verdict["verdict"]; model: string; unit?: string; outcome: VerdictOutcome };

/** The stored texts that a result is written from. */
export type Material = {
  answer?: AnswerOutcome;
  reports: { pkg: PackageState; outcome: ReportOutcome }[];
  reviews: Review[];
  withheld: Pick<ReportOutcome, "warnings">[];
  files: FilesResult;
  /** What was amiss with the agent files. */
  intakeWarnings: string[];
};

/** The lead's or, where it gave no answer, the reports'. */
export const citationsIn = ({ answer, reports }: Material): Citation[] =>
  answer?.citations ?? reports.flatMap(({ outcome }) => outcome.citations);

export async function materialOf(state: RunState, runs: RunStore): Promise<Material> {
  const { draft, packages, hasWarnings } = state;
  const reported = packages.flatMap((pkg) => (pkg.report ? { pkg, key: pkg.report } : []));
  const rulings = rulingsOf(state);
  const withheld = packages.flatMap((pkg) => pkg.withheld ?? []);
  const keys = [
    draft?.answer ?? [],
    hasWarnings ? WARNINGS : [],
    withheld,
    [...reported, ...rulings].map(({ key }) => key),
  ].flat();
  const [documents, files] = await Promise.all([runs.documents(state.id, keys), describeFiles(state, runs)]);
  const stored = new Map(keys.map((key, place) => [key, documents[place]]));
  return {
    answer: draft && (stored.get(draft.answer) as AnswerOutcome),
    reports: reported.map(({ pkg, key }) => ({ pkg, outcome: stored.get(key) as ReportOutcome })),
    reviews: rulings.map(({ key, ...ruling }) => ({ ...ruling, outcome: stored.get(key) as VerdictOutcome })),
    withheld: withheld.map((key) => stored.get(key) as ReportOutcome),
    files,
    intakeWarnings: (stored.get(WARNINGS) as string[] | undefined) ?? [],
  };
}

function rulingsOf(state: RunState): (Omit<Review, "outcome"> & { key: DocumentKey })[] {
  const ofUnits = state.packages.filter(isHandedOver).flatMap(({ id, unitReview }) => {
    if (!unitReview?.verdict || !unitReview.outcome) return [];
    const { lens, verdict, outcome } = unitReview;
    return { lens, verdict, key: outcome, model: modelOfReviewer(state, unitReview), unit: id };
  });
  const ofAnswer = (state.draft?.verdicts ?? []).map(({ lens, verdict, outcome }) => {
    const reviewer = state.reviewers.find((each) => each.lens === lens);
    return { lens, verdict, key: outcome, model: modelOfReviewer(state, reviewer) };
  });
  return [...ofUnits, ...ofAnswer];
}
