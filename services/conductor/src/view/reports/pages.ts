import { describeBacking, type Run } from "@tutti/contract";
import { type Dossier, dataOf, plannedIn } from "./dossier.ts";
import { blockQuote, bullets, inline, page, section, sectionIfAny, table } from "./markdown.ts";
import {
  answerOrWhyNot,
  clipped,
  commands,
  decisions,
  dispatchTable,
  fallbacks,
  findings,
  memoryLine,
  phases,
  reviews,
  risksOf,
  roleCoverage,
} from "./sections.ts";

function heading(run: Run, kind = ""): string {
  const verdict = run.result?.verdict ? ` Verdict: ${run.result.verdict}.` : "";
  return `# ${kind}${inline(run.title)}\n\nStatus: ${run.status}.${verdict}`;
}

/** Written from the run alone, so it shows no more than the caller's view of that does. */
export const answerReport = (run: Run): string =>
  page(answerOrWhyNot(run), sectionIfAny("Caveats", risksOf(run)), sectionIfAny("Next", run.result?.next));

export function summaryReport({ run, changes }: Dossier): string {
  const changed = changes.map(({ path, status }) => `${path} (${status})`);
  return page(
    heading(run),
    answerOrWhyNot(run),
    sectionIfAny("Changes", changed),
    sectionIfAny("Checked", run.result?.verification.checked),
    sectionIfAny("Caveats", risksOf(run)),
    sectionIfAny("Next", run.result?.next),
  );
}

export function dispatchReport(dossier: Dossier): string {
  const { run, items } = dossier;
  const conflicts = dataOf(dossier, "changes.conflicted")
    .flatMap(({ conflicts }) => conflicts)
    .map(({ path, between }) => `${path}, between ${between.join(" and ")}`);
  const cited =
    run.result?.citations.map((citation) => `${citation.claim} (${citation.source}, ${describeBacking(citation)})`) ??
    [];
  const reported = items.flatMap(({ spec, report }) => report?.risks?.map((risk) => `${spec.id}: ${risk}`) ?? []);
  return page(
    heading(run),
    answerOrWhyNot(run),
    section("Memory", memoryLine(dossier)),
    roleCoverage(dossier),
    fallbacks(dossier),
    dispatchTable(dossier),
    section("Reviews", reviews(dossier)),
    findings(dossier),
    section("Conflicts", bullets(conflicts)),
    decisions(dossier),
    commands(dossier),
    section("Evidence", bullets([...cited, ...(run.result?.verification.checked ?? [])])),
    section("Remaining risks", bullets([...risksOf(run), ...reported])),
  );
}

const PASS_RULE = "A review passes when it has no blocker and no major finding.";

export function planReport(dossier: Dossier): string {
  const { run, contract } = dossier;
  const planned = plannedIn(dossier);
  const roster = planned.map(({ spec }) => `${spec.role}, for ${spec.id}: ${clipped(spec.objective)}`);
  const units = planned.map(({ spec, status }) => [
    spec.id,
    `${spec.mergeOrder ?? ""}`,
    spec.review ?? "",
    spec.dependsOn?.join(", ") ?? "",
    spec.writes?.join(", ") ?? "",
    spec.acceptance?.join("; ") ?? "",
    status,
  ]);
  const actions = planned.flatMap(({ spec }) =>
    spec.checkpoint || spec.decision ? `After ${spec.id}: ${spec.decision ?? "judge its report."}` : [],
  );
  const checkpoints = reviews(dossier);
  return page(
    heading(run),
    section("Summary", contract ? blockQuote(contract.goal) : "", answerOrWhyNot(run)),
    section("Risk class", contract?.riskClass ?? "Not classed."),
    section("Roster", bullets(roster)),
    phases(dossier),
    section("Skeptic checkpoints", checkpoints && PASS_RULE, checkpoints),
    section("Conductor actions", bullets(actions)),
    section("Open questions", bullets(contract?.openQuestions)),
    section(
      "Units",
      table(["Unit", "Merge order", "Review asked for", "After", "Files", "Acceptance", "Status"], units),
    ),
    findings(dossier),
    sectionIfAny("Caveats", risksOf(run)),
  );
}

export function planExport(dossier: Dossier): string {
  const { run, contract, isProposed } = dossier;
  const packages = plannedIn(dossier).flatMap(({ spec }) => {
    const { reads, writes, excludes, acceptance, dependsOn } = spec;
    const lists = { After: dependsOn, Reads: reads, Writes: writes, Forbidden: excludes, Acceptance: acceptance };
    const lines = Object.entries(lists).flatMap(([name, list]) => (list?.length ? `${name}: ${list.join("; ")}` : []));
    return [`### ${inline(`${spec.id} (${spec.role})`)}`, blockQuote(spec.objective), bullets(lines)];
  });
  return page(
    heading(run, "Plan: "),
    isProposed ? "This plan is only proposed: it has not been taken up." : "",
    section("Goal", contract ? blockQuote(contract.goal) : "No plan has been made."),
    contract?.design ? section("Design", blockQuote(contract.design)) : "",
    sectionIfAny("Deliverables", contract?.deliverables),
    sectionIfAny("Constraints", contract?.constraints),
    sectionIfAny("Acceptance", contract?.acceptance),
    sectionIfAny("Unknowns", contract?.unknowns),
    sectionIfAny("Open questions", contract?.openQuestions),
    sectionIfAny("Checks", contract?.checks),
    section("Memory", memoryLine(dossier)),
    phases(dossier),
    section("Packages", ...packages),
    roleCoverage(dossier),
    fallbacks(dossier),
  );
}

export function progressExport(dossier: Dossier): string {
  const { run } = dossier;
  const planned = plannedIn(dossier);
  const accepted = planned.filter(({ status }) => status === "accepted");
  const blocker = run.waiting?.message ?? run.error?.message;
  return page(
    heading(run, "Progress: "),
    `Packages accepted: ${accepted.length} of ${planned.length}.`,
    dispatchTable(dossier),
    section("Reviews", reviews(dossier)),
    commands(dossier),
    decisions(dossier),
    section("Blockers", bullets([blocker ?? [], run.result?.gaps ?? []].flat())),
    sectionIfAny("Next", run.result?.next),
  );
}
