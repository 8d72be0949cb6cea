import type { Citation, WorkPackage } from "@tutti/contract";
import { clip, type Handback, head, type ReportOutcome, someOf } from "@tutti/shared/protocol";
import type { Documents } from "./desk.ts";
import { bullets, type Letter } from "./letter.ts";
import { reportAttachment } from "./names.ts";
import { marksOf } from "./research.ts";

/** Reports shown together share this much room, within these bounds for each. */
const ROOM = { shared: 120_000, most: 24_000, least: 400 };

export function writeHandbacks(letter: Letter, handbacks: Handback[], documents: Documents, whole = false): void {
  const share = Math.max(ROOM.least, Math.min(ROOM.most, Math.floor(ROOM.shared / handbacks.length)));
  const room = whole ? Infinity : share;
  for (const { package: id, agent, spec, outcome, problem, remark, behind } of handbacks) {
    const heading = `Package ${JSON.stringify(id)}: ${problem ? "not accepted" : "accepted"}`;
    const objective = spec
      ? `Objective: ${clip(documents<WorkPackage>(spec).objective, Math.min(room, 2000))}`
      : undefined;
    const report = outcome ? documents<ReportOutcome>(outcome) : undefined;
    const text = report ? reportText(report) : "";
    const body = [objective, remark, problem && `Why not: ${problem}.`, head(text, room)].filter(Boolean).join("\n");
    letter.data(heading, body, report || remark ? { source: id, of: "report" } : undefined);
    if (report) letter.vouch(agent, report.citations);
    if (behind) writeBehind(letter, behind);
    if (outcome && text.length > room) {
      letter.attach(reportAttachment(id), outcome);
      letter.say(`That report is cut short. All of it is in the file ${JSON.stringify(reportAttachment(id))}.`);
    }
  }
}

function writeBehind(letter: Letter, behind: NonNullable<Handback["behind"]>): void {
  for (const { package: id, agent, outcome } of behind) {
    letter.vouch(agent, []);
    if (outcome) letter.attach(reportAttachment(id), outcome);
  }
  const names = behind.map(({ package: id }) => reportAttachment(id));
  const named = names.length > 4 ? `${JSON.stringify(names[0])} to ${JSON.stringify(names.at(-1))}` : someOf(names);
  letter.say(`That is a digest of ${behind.length} reports. Each is whole in a file of its own: ${named}.`);
}

export function reportText({ report, citations, edits, dropped }: ReportOutcome): string {
  return [
    report.result,
    edits?.length &&
      `Changed: ${someOf(
        edits.map(({ path }) => path),
        50,
      )}`,
    dropped?.length && `Made by its commands, and not kept: ${someOf(dropped)}`,
    report.checks?.length &&
      `Its own checks: ${report.checks.map(({ command, passed }) => `${command} (${passed ? "passed" : "failed"})`).join("; ")}`,
    citations.length > 0 && `Evidence:\n${bullets(citations.map(citationText))}`,
    report.risks?.length && `Risks:\n${bullets(report.risks)}`,
    report.next && `Suggested next: ${report.next}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function citationText(citation: Citation): string {
  const { claim, source, quote, confidence, backing } = citation;
  const doubt = confidence && confidence !== "high" ? ` (${confidence} confidence)` : "";
  return `${claim}${doubt}\n  ${quote ? `source: ${source}\n  ${backing}: ${quote}` : `${backing}: ${source}`}${marksOf(citation)}`;
}
