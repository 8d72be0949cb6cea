import type { RunResult, UnbackedClaim } from "@tutti/contract";
import { CLEANUP } from "@tutti/shared/protocol";
import { describeMissingWork } from "../run/finish.ts";
import { overallVerdict } from "../run/review/of-answer.ts";
import type { RunState } from "../run/state.ts";
import { coverageOf } from "../run/sweeps/coverage.ts";
import { isPart } from "../run/sweeps/parts.ts";
import { isStuck, type PackageState } from "../run/work/package.ts";
import { citationsIn, type Material } from "./material.ts";
import { describeVerification } from "./verification.ts";

export const NO_ANSWER = "No final answer was written. This is what came in.";

export function resultOf(state: RunState, material: Material): RunResult {
  const { answer, reviews, files, intakeWarnings } = material;
  const citations = citationsIn(material);
  return {
    answer: answer ? withUnbacked(answer.answer.answer, answer.unbacked) : fromReports(material),
    output: answer?.answer.output,
    coverage: coverageOf(state.packages),
    citations,
    verdict: overallVerdict(state),
    findings: reviews.flatMap(({ outcome }) => outcome.verdict.findings ?? []),
    checks: files.checks,
    changes: files.changes,
    gaps: [
      ...(state.end?.gaps ?? []),
      ...files.gaps,
      ...admittedGaps(material),
      ...droppedWork(state).map(describeDropped),
    ],
    warnings: [...intakeWarnings, ...agentsWarnings(material)],
    next: answer?.answer.next ?? [],
    verification: describeVerification(state, material, citations),
  };
}

export const droppedWork = ({ packages }: RunState): PackageState[] =>
  packages.filter((pkg) => !pkg.inPlan && isStuck(pkg) && !isPart(pkg));

const describeDropped = (pkg: PackageState): string =>
  `${describeMissingWork(pkg)} ${pkg.role === CLEANUP ? "The change stands" : "The lead planned"} without it.`;

export const admittedGaps = ({ answer, reports }: Material): string[] =>
  answer ? (answer.answer.gaps ?? []) : reports.flatMap(({ outcome }) => outcome.report.risks ?? []);

export function agentsWarnings({ answer, reports, reviews, withheld }: Material): string[] {
  const outcomes = [answer ?? [], withheld, [...reports, ...reviews].map(({ outcome }) => outcome)].flat();
  return [...new Set(outcomes.flatMap((outcome) => outcome.warnings ?? []))];
}

/** Whoever reads only the answer must still learn which of its claims have nothing behind them. */
export function withUnbacked(answer: string, unbacked: UnbackedClaim[]): string {
  const claims = unbacked.map(({ claim, reason }) => `\n- ${claim} (${reason})`).join("");
  return `${answer}${claims && `\n\n---\nNot backed by anything that was read. Do not rely on:${claims}`}`;
}

/** When the lead could not answer, what the workers found is still worth having. */
function fromReports({ reports }: Material): string {
  const sections = reports.map(({ pkg, outcome: { report } }) => {
    const heading = `## ${pkg.id}${report.status === "complete" ? "" : ` (${report.status})`}`;
    return `${heading}\n\n${report.result}`;
  });
  return [NO_ANSWER, ...sections].join("\n\n");
}
