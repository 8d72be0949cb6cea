import type { RunResult } from "@tutti/contract";
import { familyOf } from "@tutti/models";
import { type AnswerOutcome, plural, type ReportOutcome, type RunStore, type VerdictOutcome } from "@tutti/shared";
import { describeMissingWork } from "../run/finish.ts";
import { modelOfReviewer, overallVerdict } from "../run/review.ts";
import { needsReview } from "../run/router.ts";
import { isStuck, type RunState } from "../run/state.ts";
import { describeFiles, type FilesResult } from "./files.ts";

type Substance = Pick<RunResult, "answer" | "citations" | "gaps">;

export async function resultOf(state: RunState, runs: RunStore): Promise<RunResult | undefined> {
  const { id, end, draft } = state;
  if (end?.status !== "completed" && end?.status !== "partial") return undefined;
  const [answer, review] = (await runs.documents(
    id,
    [draft?.answer ?? [], draft?.verdicts[0]?.outcome ?? []].flat(),
  )) as [AnswerOutcome?, VerdictOutcome?];
  const files = await describeFiles(state, runs);
  const substance = answer ? fromAnswer(answer) : await fromReports(state, runs);
  const dropped = state.packages.filter((pkg) => !pkg.inPlan && isStuck(pkg));
  return {
    ...substance,
    verdict: overallVerdict(state),
    warnings: [],
    next: [],
    findings: review?.verdict.findings ?? [],
    checks: files.checks,
    changes: files.changes,
    gaps: [
      ...end.gaps,
      ...files.gaps,
      ...substance.gaps,
      ...dropped.map((pkg) => `${describeMissingWork(pkg)} The lead planned without it.`),
    ],
    verification: describeVerification(state, substance, files, review),
  };
}

/** Whoever reads only the answer must still learn which of its claims have nothing behind them. */
function fromAnswer({ answer, citations, unbacked }: AnswerOutcome): Substance {
  const claims = unbacked.map(({ claim, reason }) => `\n- ${claim} (${reason})`).join("");
  const warning = claims && `\n\n---\nNot backed by anything that was read. Do not rely on:${claims}`;
  return { answer: `${answer.answer}${warning}`, citations, gaps: answer.gaps ?? [] };
}

/** When the lead could not answer, what the workers found is still worth having. */
async function fromReports({ id, packages }: RunState, runs: RunStore): Promise<Substance> {
  const reported = packages.filter(({ report }) => report);
  const reports = await runs.documents<ReportOutcome>(
    id,
    reported.flatMap(({ report }) => report ?? []),
  );
  const sections = reports.map(({ report }, place) => {
    const heading = `## ${reported[place]?.id}${report.status === "complete" ? "" : ` (${report.status})`}`;
    return `${heading}\n\n${report.result}`;
  });
  return {
    answer: ["No final answer was written. This is what came in.", ...sections].join("\n\n"),
    citations: reports.flatMap(({ citations }) => citations),
    gaps: reports.flatMap(({ report }) => report.risks ?? []),
  };
}

function describeVerification(
  state: RunState,
  { citations }: Substance,
  files: FilesResult,
  review?: VerdictOutcome,
): RunResult["verification"] {
  const checked = [...files.checked];
  const notChecked = [...files.notChecked];
  const accepted = state.packages.filter(({ status }) => status === "accepted").length;
  if (accepted > 0) checked.push(`${plural(accepted, "report")} matched against the record of what was read and run.`);

  const quoted = citations.filter(({ backing }) => backing === "quote found").length;
  if (citations.length === 0)
    notChecked.push("The answer has no backed citation, so nothing in it was matched to a source.");
  else
    checked.push(
      `${plural(citations.length, "citation")} matched to sources that were read, ${quoted} with a quote found.`,
    );

  if (review) {
    const model = modelOfReviewer(state, state.reviewers[0]);
    const how =
      familyOf(model) === familyOf(state.models.lead)
        ? "the lead's model family in a fresh context"
        : "another model family";
    const kind = state.tier === "V3" ? "Adversarial" : "Independent";
    checked.push(
      `${kind} review by ${model} (${how}), which opened ${plural(review.filesRead, "file")}: ${overallVerdict(state)}.`,
    );
    if (review.verdict.uncertainty && !/^\W*none\W*$/i.test(review.verdict.uncertainty)) {
      notChecked.push(`The reviewer was unsure of: ${review.verdict.uncertainty}`);
    }
  } else
    notChecked.push(
      needsReview(state.tier) ? "The review gave no verdict." : `No independent review: the tier was ${state.tier}.`,
    );
  return { tier: state.tier, checked, notChecked };
}
