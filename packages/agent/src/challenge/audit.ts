import { setImmediate as breathe } from "node:timers/promises";
import type { Answer, Citation, Evidence, Report, UnbackedClaim, Verdict } from "@tutti/contract";
import type { AnswerOutcome, ReportOutcome, VerdictOutcome } from "@tutti/shared/protocol";
import { BRIEF, TASK } from "../brief/names.ts";
import type { Workbench } from "../host/workbench.ts";
import { unbackedChanges } from "./changes.ts";
import { unbackedChecks } from "./commands.ts";
import { checkEvidence, type Ground, isUnbacked } from "./evidence.ts";
import { inlineSources, parseSource } from "./sources.ts";

// The evidence is matched here, beside the transcript. What a mismatch leads to is for the run's rules to say.

export async function auditReport(
  submitted: Report,
  { assignment, files, journal }: Workbench,
  ground: Ground,
): Promise<ReportOutcome> {
  const { evidence, changes: _, ...report } = submitted;
  const { role } = assignment;
  const { citations, unbacked } = await auditText(report.result, evidence ?? [], ground);
  // The write set is held against the diff too, whichever tool wrote.
  const edits = files.ownEdits.filter(({ path }) => !files.whyNotOwned(path));
  unbacked.push(...unbackedChecks(report.checks, ground), ...unbackedChanges(submitted, edits, files, journal));
  if (report.status === "complete" && role === "explorer" && ground.receipts.calls.length === 0) {
    unbacked.push({ claim: "The package is complete", reason: "no file was read or searched" });
  }
  if (report.status === "complete" && role === "scout" && !evidence?.length) {
    unbacked.push({ claim: "The package is complete", reason: "a scout's report needs evidence" });
  }
  if (!files.canWrite) return { kind: "report", report, citations, unbacked };
  const dropped = ground.receipts.calls
    .flatMap(({ ran }) => ran?.dropped ?? [])
    .filter((path) => !files.tree?.has(path));
  return { kind: "report", report, citations, unbacked, edits, dropped: [...new Set(dropped)].slice(0, 200) };
}

/** The lead speaks for the team, so `addTeamReceipts` is called if its own do not back a claim. */
export async function auditAnswer(
  { citations: evidence = [], ...answer }: Answer,
  ground: Ground,
  addTeamReceipts: () => Promise<void>,
): Promise<AnswerOutcome> {
  const usedTools = ground.receipts.calls.length > 0;
  let audited = await auditText(answer.answer, evidence, ground);
  if (audited.unbacked.length > 0) {
    await addTeamReceipts();
    audited = await auditText(answer.answer, evidence, ground);
  }
  return { kind: "answer", answer, usedTools, ...audited };
}

export function auditVerdict(verdict: Verdict, ground: Ground): VerdictOutcome {
  const read = ground.receipts.calls.filter(({ tool }) => tool === "read_file").map(({ target }) => target);
  return { kind: "verdict", verdict, unbacked: unbackedChecks(verdict.checks, ground), filesRead: new Set(read).size };
}

/** Matching many quotes in long files takes a while, and the process must keep its locks meanwhile. */
const LONGEST_STRETCH_MS = 20;

async function auditText(
  text: string,
  evidence: Evidence[],
  ground: Ground,
): Promise<{ citations: Citation[]; unbacked: UnbackedClaim[] }> {
  const checked: (Citation | UnbackedClaim)[] = [];
  let stretchBegan = performance.now();
  for (const item of evidence) {
    checked.push(await checkEvidence(item, ground));
    if (performance.now() - stretchBegan > LONGEST_STRETCH_MS)
      stretchBegan = await breathe().then(() => performance.now());
  }
  const cited = new Set(evidence.map(({ source }) => parseSource(source).name));
  return {
    citations: checked.filter((item): item is Citation => !isUnbacked(item)),
    unbacked: [...checked.filter(isUnbacked), ...unseenReferences(text, cited, ground)],
  };
}

/** `path:line` in the text itself is a citation too, if it names a file of the workspace and did not come with the task. */
function unseenReferences(text: string, cited: Set<string>, { receipts, workspace }: Ground): UnbackedClaim[] {
  return inlineSources(text).flatMap((source) => {
    const { name } = parseSource(source);
    if (cited.has(name) || !workspace?.has(name) || receipts.resolve(name, () => true).length > 0) return [];
    const given = [TASK, BRIEF].flatMap((origin) => receipts.texts(origin)).flat();
    if (given.some((line) => line.text.includes(source)) || receipts.commandShowed(name)) return [];
    return [{ claim: `The reference to ${source}`, reason: `the content of ${name} was never shown` }];
  });
}
