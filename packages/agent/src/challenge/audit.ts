import { setImmediate as breathe } from "node:timers/promises";
import type { Answer, Citation, Evidence, Report, UnbackedClaim, Verdict } from "@tutti/contract";
import type { AnswerOutcome, ReportOutcome, VerdictOutcome } from "@tutti/shared/protocol";
import { asSearchable } from "@tutti/web/links";
import type { Workbench } from "../host/workbench.ts";
import { MOST_DROPPED } from "../tools/file-view.ts";
import { unbackedChanges } from "./changes.ts";
import { unbackedChecks } from "./commands.ts";
import { checkEvidence } from "./evidence.ts";
import { asFailed, withinBoundary } from "./pages.ts";
import { Receipts } from "./receipts.ts";
import { unbackedReferences } from "./references.ts";
import { checkLinks, researchOf } from "./research.ts";
import { parseSource } from "./sources.ts";
import { isUnbacked, notComplete } from "./unbacked.ts";

// The evidence is matched here, beside the transcript. What a mismatch leads to is for the run's rules to say.

const receiptsOf = ({ files, journal }: Workbench): Receipts => new Receipts(files.tree, journal);

export async function auditReport(submitted: Report, bench: Workbench): Promise<ReportOutcome> {
  const { assignment, files, journal } = bench;
  const { evidence = [], changes: _, ...report } = submitted;
  const receipts = receiptsOf(bench);
  const hasTeam = assignment.role === "orchestrator";
  if (hasTeam) await addTeam(receipts, bench);
  const audited = await auditText(report.result, evidence, receipts, bench);
  const { citations, unbacked } = audited;
  const edits = files.editsToHandIn;
  unbacked.push(
    ...unbackedChecks(report.checks, receipts, assignment.checks),
    // An orchestrator's builders have answered for their own changes.
    ...(hasTeam ? [] : unbackedChanges(submitted, edits, files, journal)),
  );

  const looked = receipts.calls.some(({ tool }) => tool !== "list_files" || citations.length > 0);
  const idle =
    (assignment.role === "explorer" && !looked && "nothing was read, searched or run") ||
    (assignment.role === "scout" && evidence.length === 0 && "a scout's report needs evidence");
  if (idle && report.status === "complete") unbacked.push(notComplete(idle));

  // What a worker could not fetch is the lead's business. Only the answer's links concern the user.
  const research = researchOf({ ...audited, unfetched: [] }, receipts, bench);
  if (!files.canWrite) return { kind: "report", report, citations, unbacked, ...research };
  const dropped = receipts.calls.flatMap(({ ran }) => ran?.dropped ?? []).filter((path) => !files.tree?.has(path));
  return { kind: "report", report, citations, unbacked, edits, dropped: [...new Set(dropped)].slice(0, MOST_DROPPED) };
}

/** The lead speaks for the team, so what its own receipts do not back is held against its workers' too. */
export async function auditAnswer(
  { citations: evidence = [], ...answer }: Answer,
  bench: Workbench,
): Promise<AnswerOutcome> {
  const receipts = receiptsOf(bench);
  const usedTools = receipts.calls.length > 0;
  // A program may act on the output's links, as a person does on the answer's.
  const output = asSearchable(answer.output);
  let audited = await auditText(answer.answer, evidence, receipts, bench, output);
  const isSecondHand = audited.citations.some(({ backing }) => backing === "snippet only");
  if (audited.unbacked.length > 0 || audited.unfetched.length > 0 || isSecondHand) {
    await addTeam(receipts, bench);
    audited = await auditText(answer.answer, evidence, receipts, bench, output);
  }
  const { citations, unbacked } = audited;
  return { kind: "answer", answer, usedTools, citations, unbacked, ...researchOf(audited, receipts, bench) };
}

async function addTeam(receipts: Receipts, { journal, journalOf }: Workbench): Promise<void> {
  const teammates = new Set(journal.flatMap((entry) => (entry.kind === "told" && entry.teammates) || []));
  for (const teammate of teammates) receipts.addTeammate(await journalOf(teammate));
}

export async function auditVerdict(verdict: Verdict, bench: Workbench): Promise<VerdictOutcome> {
  const receipts = receiptsOf(bench);
  const evidence = (verdict.findings ?? []).map((finding) => finding.evidence).join("\n");
  // A reviewer may point at whatever the answer under review points at, true or not.
  const isUnderReview = (source: string): boolean =>
    bench.journal.some(
      (entry) => entry.kind === "told" && entry.text.includes(`${parseSource(source).name}:`) && !entry.isChallenge,
    );
  const unbacked = [
    ...unbackedChecks(verdict.checks, receipts, bench.assignment.checks),
    ...(await unbackedReferences(evidence, receipts, isUnderReview)),
  ];
  const read = receipts.calls
    .filter(({ tool, outcome }) => tool === "read_file" && outcome === "ok")
    .map(({ target }) => target);
  return { kind: "verdict", verdict, unbacked, filesRead: new Set(read).size };
}

/** Matching many quotes in long files takes a while, and the process must keep its locks meanwhile. */
const LONGEST_STRETCH_MS = 20;

async function auditText(
  text: string,
  evidence: Evidence[],
  receipts: Receipts,
  bench: Workbench,
  output = "",
): Promise<{ citations: Citation[]; unbacked: UnbackedClaim[]; failed: Citation[]; unfetched: string[] }> {
  const failed: Citation[] = [];
  const checked: (Citation | UnbackedClaim)[] = [];
  let stretchBegan = performance.now();
  for (const item of evidence) {
    const each = await checkEvidence(item, receipts);
    checked.push(withinBoundary(each, bench.charter.asOf));
    if (isUnbacked(each)) failed.push(...asFailed(item, receipts));
    if (performance.now() - stretchBegan > LONGEST_STRETCH_MS)
      stretchBegan = await breathe().then(() => performance.now());
  }
  const cited = new Set(evidence.map(({ source }) => source.trim()));
  // A worker may pass on a reference from a report that it was given. The lead's is held against the team's receipts.
  const handed = [
    ...receipts.of("words").values(),
    ...(bench.assignment.package ? receipts.of("report").values() : []),
  ];
  const given = (source: string): boolean => cited.has(source) || handed.some((text) => text.mentions(source));
  const opposed = evidence.flatMap(({ conflictsWith }) => conflictsWith ?? []);
  const links = checkLinks([output, ...opposed, text].join("\n"), receipts, bench);
  return {
    failed,
    unfetched: links.unfetched,
    citations: checked.filter((item): item is Citation => !isUnbacked(item)),
    unbacked: [...checked.filter(isUnbacked), ...(await unbackedReferences(text, receipts, given)), ...links.unbacked],
  };
}
