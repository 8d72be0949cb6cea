import type { RunResult, UnbackedClaim } from "@tutti/contract";
import { overallVerdict } from "../../run/review/of-answer.ts";
import type { RunState } from "../../run/state.ts";
import { coverageOf } from "../../run/sweeps/coverage.ts";
import { citationsIn, type Material } from "../material.ts";
import { admittedGaps, agentsWarnings, droppedWork, NO_ANSWER, withUnbacked } from "../result.ts";
import { describeMissingReview, doneByPeer, doubtIn, joined, kindOfReview, ofCitations } from "../verification.ts";
import type { Mask } from "./mask.ts";
import { type Masks, mayShow } from "./secrecy.ts";

const UNFINISHED = "Part of the work was not finished.";

/** The rules' own gaps. One that is not listed is `UNFINISHED`, so that new wording cannot leak. */
const KEPT_GAP =
  /^(The checks? |`|Open \w+ finding|The run (reached its deadline|ended before)|The answer was cut off|A cap was reached, so|The work was assessed as confidential|The answer has no output|Of \d+ files?, |No finished work covers)/;
const REWORDED_GAPS: [RegExp, string][] = [
  [/^Not verified/, "Not verified: the review gave no clear verdict."],
  [/^The plan that you gave asks for/, "Part of the plan that you gave was not done."],
  [/^The reviewer failed/, "The review failed it."],
  [/^In the answer, /, "The answer has claims that nothing backs."],
  [/^The lead used none of its tools/, "The answer was written without reading anything."],
  [/^The changes of .* conflict in (.*)$/s, "Changes conflict in $1"],
  [/^The changes could not be merged/, "The changes could not be merged and checked."],
  [/^Package .*its review gave no verdict/s, "Part of the work could not be verified."],
  [/a cap was reached/, "A cap was reached before all of the work was done."],
];

function hiddenGap(gap: string, mask: Mask): string {
  if (KEPT_GAP.test(gap)) return mask(gap);
  const [pattern, wording] = REWORDED_GAPS.find(([pattern]) => pattern.test(gap)) ?? [];
  return pattern && wording ? (pattern.exec(gap)?.[0] ?? "").replace(pattern, wording) : UNFINISHED;
}

export const hiddenUnbacked = ({ answer }: Material, mask: Mask): UnbackedClaim[] =>
  answer?.unbacked.map(({ claim, reason }) => ({ claim: mask(claim), reason: mask(reason) })) ?? [];

/** Written afresh from the material, and not from the full result, so that a field added there cannot leak. */
export function hiddenResultOf(state: RunState, material: Material, { ownWords, notes: mask }: Masks): RunResult {
  const { answer, reviews, files, intakeWarnings } = material;
  const cited = citationsIn(material);
  const citations = cited.filter(mayShow);
  const verdict = overallVerdict(state);
  const gaps = [
    ...(state.end?.gaps ?? []).map((gap) => hiddenGap(gap, mask)),
    ...files.gaps,
    ...admittedGaps(material).map(mask),
    ...(droppedWork(state).length > 0 ? ["Part of the work failed, and the run went on without it."] : []),
  ];
  const notChecked = [
    ...(citations.length < cited.length ? ["Some claims rest on working notes, and cite no source of their own."] : []),
    ...(answer?.seenInPart ? ["The answer was written from only a part of the working notes."] : []),
    ...(doneByPeer(state).length > 0 ? ["Part of the work has no record of what was read and run."] : []),
    ...reviews.flatMap(({ outcome }) => doubtIn(outcome)).map((doubt) => `The review was unsure of: ${mask(doubt)}`),
    ...describeMissingReview(state, reviews, "The review covered the changes, and not the summary."),
  ];
  return {
    answer: answer
      ? withUnbacked(ownWords(answer.answer.answer), hiddenUnbacked(material, mask))
      : fromReports(material, mask),
    coverage: coverageOf(state.packages),
    citations: citations.map((citation) => ({ ...citation, claim: mask(citation.claim) })),
    verdict,
    findings: reviews
      .flatMap(({ outcome }) => outcome.verdict.findings ?? [])
      .map(({ severity, criterion, evidence, correction }) => ({
        severity,
        criterion: mask(criterion),
        evidence: mask(evidence),
        correction: correction && mask(correction),
      })),
    checks: files.checks,
    changes: files.changes,
    gaps: [...new Set(gaps)],
    warnings: [
      ...(intakeWarnings.length > 0 ? ["An agent file has a fault. The run's full view names it."] : []),
      ...agentsWarnings(material)
        .filter((warning) => warning.startsWith("Suspected prompt injection"))
        .map(mask),
    ],
    next: answer?.answer.next?.map(mask) ?? [],
    verification: joined(state, files, ofCitations(citations), {
      checked: verdict ? [`${kindOfReview(state)} review: ${verdict}.`] : [],
      notChecked,
    }),
  };
}

function fromReports({ reports }: Material, mask: Mask): string {
  const parts = reports.map(
    ({ outcome: { report } }) => `${report.status === "complete" ? "" : "Unfinished: "}${mask(report.result)}`,
  );
  return [NO_ANSWER, ...parts].join("\n\n");
}
