import type { Citation, RunResult } from "@tutti/contract";
import { familyOf } from "@tutti/models";
import { plural, someOf } from "@tutti/shared";
import { passesOnly } from "../run/limits/seats.ts";
import { needsReview } from "../run/review/tier.ts";
import type { RunState } from "../run/state.ts";
import { coverageOf, describeCoverage } from "../run/sweeps/coverage.ts";
import { isHandedOver } from "../run/work/package.ts";
import type { Material, Review } from "./material.ts";

type Lines = Omit<RunResult["verification"], "tier">;

export const joined = ({ tier }: RunState, ...parts: Lines[]): RunResult["verification"] => ({
  tier,
  checked: parts.flatMap(({ checked }) => checked),
  notChecked: parts.flatMap(({ notChecked }) => notChecked),
});

export const describeVerification = (
  state: RunState,
  { files, reviews, answer }: Material,
  citations: Citation[],
): RunResult["verification"] =>
  joined(state, files, ofReports(state, answer), ofCitations(citations), {
    checked: reviews.map((review) => describeReview(state, review, answer?.models)),
    notChecked: [
      ...reviews.flatMap(({ outcome }) => doubtIn(outcome)).map((doubt) => `The reviewer was unsure of: ${doubt}`),
      ...describeMissingReview(state, reviews, "Per-unit reviews covered the units' changes, and not the summary."),
    ],
  });

export const doneByPeer = ({ packages }: RunState): string[] =>
  packages.filter((pkg) => pkg.byPeer && isHandedOver(pkg) && (pkg.report || pkg.edits)).map(({ id }) => id);

function ofReports(state: RunState, answer: Material["answer"]): Lines {
  const matched = state.packages.filter(
    ({ status, byPeer, report }) => status === "accepted" && report && !byPeer,
  ).length;
  const coverage = coverageOf(state.packages);
  const isCondensed = state.packages.some(({ digests, status }) => digests && status === "accepted");
  const peers = someOf(doneByPeer(state));
  return {
    checked: [
      ...(matched > 0 ? [`${plural(matched, "report")} matched against the record of what was read and run.`] : []),
      ...(coverage ? [describeCoverage(coverage)] : []),
      ...(state.wantsOutput && answer?.answer.output !== undefined ? ["The output is valid against its schema."] : []),
    ],
    notChecked: [
      ...(isCondensed
        ? ["The reports were too many for one reader, so a model condensed them. The items report has each whole."]
        : []),
      ...(answer?.seenInPart
        ? [`The lead read only a part of the reports of ${someOf(answer.seenInPart)}. The items report has each whole.`]
        : []),
      ...(peers ? [`The peer command did ${peers}, so what it says it read and ran has no receipts.`] : []),
      ...(passesOnly(state.caps) && matched > 0
        ? ["The caps allowed no agents, so the work was done in passes, one after another, on the lead's model."]
        : []),
    ],
  };
}

export function ofCitations(citations: Citation[]): Lines {
  if (citations.length === 0)
    return {
      checked: [],
      notChecked: ["The answer has no backed citation, so nothing in it was matched to a source."],
    };
  const quoted = citations.filter(({ backing }) => backing === "quote found").length;
  const matched = `${plural(citations.length, "citation")} matched to sources that were read`;
  return { checked: [`${matched}, ${quoted} with a quote found.`], notChecked: [] };
}

export const kindOfReview = ({ tier }: RunState): string => (tier === "V3" ? "Adversarial" : "Independent");

function describeReview(
  state: RunState,
  { lens, unit, model, verdict, outcome }: Review,
  authors = [state.models.lead],
): string {
  const models = outcome.models ?? [model];
  const isKin = models.some((name) => authors.map(familyOf).includes(familyOf(name)));
  const how = isKin ? "the lead's model family in a fresh context" : "another model family";
  const what = `${lens === "verifier" ? "" : `${lens} `}review${unit ? ` of ${JSON.stringify(unit)}` : ""}`;
  return `${kindOfReview(state)} ${what} by ${models.join(" and ")} (${how}), which opened ${plural(outcome.filesRead, "file")}: ${verdict}.`;
}

export const doubtIn = ({ verdict: { uncertainty } }: Review["outcome"]): string[] =>
  uncertainty && !/^\W*none\W*$/i.test(uncertainty) ? [uncertainty] : [];

/** `ofUnitsOnly` is what to say when the units' reviews took the place of the answer's. */
export function describeMissingReview({ tier, draft }: RunState, reviews: Review[], ofUnitsOnly: string): string[] {
  if (draft?.verdicts.length) return draft.reviewed ? [] : ["The review ended before all of it had passed."];
  if (reviews.length > 0) return [ofUnitsOnly];
  return [needsReview(tier) ? "The review gave no verdict." : `No independent review: the tier was ${tier}.`];
}
