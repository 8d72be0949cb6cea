import { type Edit, type Finding, isFromWeb, type Plan, type TaskContract, type WorkPackage } from "@tutti/contract";
import {
  type AnswerOutcome,
  clip,
  type ReportOutcome,
  type VerdictOutcome,
  type VerdictRef,
} from "@tutti/shared/protocol";
import { makePatch } from "@tutti/workspace";
import { onlyPlans } from "../roles/roles.ts";
import { takesRejections } from "../tools/submissions.ts";
import { writeDiff, writeIntegration } from "./checks.ts";
import { writeContract } from "./contract.ts";
import type { Desk, NoteOf } from "./desk.ts";
import { writeEarlier } from "./earlier.ts";
import { bullets, USERS_WORDS } from "./letter.ts";
import { citationText } from "./reports.ts";
import { dateRule, writeResearchForReview } from "./research.ts";
import { writeDesign } from "./task.ts";

const EVIDENCE_CHARS = 40_000;

/** A reviewer that has given a verdict before has the task. */
function writeOpening(desk: Desk, again: boolean, subject: string): void {
  const { letter, charter } = desk;
  if (again) {
    letter.say(
      `The ${subject} has been revised. Check that each blocker and major finding is mended, and that nothing else broke. Repeat word for word one that stands unchanged: that shows that repairing is not helping.`,
    );
  } else {
    writeEarlier(desk);
    letter.section("Task", charter.task, USERS_WORDS);
    letter.list("The user's acceptance criteria", charter.acceptance);
  }
}

export function writeReview(desk: Desk, note: NoteOf<"review">): void {
  const { letter, documents } = desk;
  writeOpening(desk, note.again, "answer");
  for (const message of note.messages) letter.section("The user added", documents(message));
  if (note.contract) writeContract(letter, documents(note.contract));
  const { answer, citations } = documents<AnswerOutcome>(note.answer);
  letter.data("The answer", answer.answer);
  if (answer.output !== undefined)
    letter.data("Its output, which a program will act on", JSON.stringify(answer.output));
  if (answer.gaps?.length) letter.data("Gaps that the user is told of with it", bullets(answer.gaps));
  if (answer.rejected?.length) {
    const disputes = answer.rejected.map(({ finding, why }) => `${finding}\n  why: ${why}`);
    letter.data("Findings that its author holds to be wrong", clip(bullets(disputes), EVIDENCE_CHARS));
  }
  if (citations.length > 0) letter.data("Its citations", clip(bullets(citations.map(citationText)), EVIDENCE_CHARS));

  const cited = new Set(citations.map(({ source }) => source));
  const gathered = note.reports.flatMap((key) => documents<ReportOutcome>(key).citations);
  const others = [...new Map(gathered.map((each) => [each.source, each])).values()].filter(
    ({ source }) => !cited.has(source),
  );
  if (others.length > 0)
    letter.data(
      "Evidence that the team gathered and the answer does not cite",
      clip(bullets(others.map(citationText)), EVIDENCE_CHARS),
    );
  if (citations.some(isFromWeb)) letter.say(dateRule(desk.charter));
  if (note.coverage) letter.say(`The service counted what the team read. ${note.coverage}`);
  writeResearchForReview(letter, citations, gathered);
  if (note.integration) writeIntegration(letter, note.integration, documents);
  writeVerdicts(desk, note.verdicts);
  if (note.tier === "V3" && desk.assignment.lens !== "reflector") {
    letter.say(
      "The stakes are high. Assume that the answer is wrong somewhere in what you are to judge, and try to show it: look for the counterexample, the missed case and the harm that acting on it could do.",
    );
  }
}

export function writeDesignReview(desk: Desk, { outcome, again }: NoteOf<"design_review">): void {
  writeOpening(desk, again, "design");
  writeDesign(desk.letter, desk.documents<{ plan: Plan }>(outcome).plan);
  if (again) return;
  desk.letter.say(
    "What you review is this design, and nothing is built yet. Hold it against the files: would it do the task if it were built as written, and is its risk class high enough? Work on several files, a new one, configuration, shared state or security is elevated. Detail that a builder can settle is no fault.",
  );
}

/** The builder's own account is left out, so that it cannot steer the review. */
export async function writeUnitReview(desk: Desk, note: NoteOf<"unit_review">): Promise<void> {
  const { letter, assignment, documents, files } = desk;
  writeOpening(desk, note.again, "change");
  const spec = documents<WorkPackage>(note.spec);
  if (!note.again) writeContract(letter, documents<TaskContract>(note.contract));
  letter.section("The unit's objective", spec.objective);
  letter.list("The unit is done when", spec.acceptance);
  const unit = assignment.base.at(-1);
  if (unit && files.tree) {
    const { edits } = documents<{ edits: Edit[] }>(unit.outcome);
    const isCut = writeDiff(letter, "The unit's changes", await makePatch({ ...files.tree, edits }));
    if (isCut) letter.say("The diff is cut short. Read the other files that it changed.");
  }
  letter.say(
    note.cleanup
      ? "What you review is this cleanup of work that has already passed. Judge only whether behaviour is the same as before it."
      : "What you review is this one unit, against its own objective. Other units do the rest of the task, and their changes may not be in your copy. No check has been run for you.",
  );
}

export function writeFindings(desk: Desk, { verdicts, repairsLeft }: NoteOf<"findings">): void {
  const { letter, assignment, charter, persona } = desk;
  const isLead = assignment.role === "lead";
  const subject = isLead ? "answer" : onlyPlans(assignment.role) ? "plan" : "change";
  letter.say(`The independent review failed your ${subject}.`);
  writeVerdicts(desk, verdicts);
  const how = isLead ? ", through a builder if files must change" : "";
  const rejecting = isLead && takesRejections(charter.policy) ? ", and list it under rejected" : "";
  // A unit's reviewer never sees the report, so only the files can answer it.
  const dispute = subject === "change" ? "let a test or a comment show so" : "add the evidence that shows so";
  const last = repairsLeft === 0 ? " This is the last repair." : "";
  letter.say(
    `Check each blocker and major finding. Mend what is right in it${how}; where it is wrong, ${dispute}${rejecting}. Lesser findings that you leave are shown to the user. Then call ${persona.submit} again with the whole of it, for another review.${last}`,
  );
}

export function writeVerdicts({ letter, documents }: Desk, verdicts: VerdictRef[]): void {
  const line = ({ severity, criterion, evidence, correction }: Finding): string =>
    `${severity}: ${criterion}\n  evidence: ${evidence}${correction ? `\n  suggested: ${correction}` : ""}`;
  for (const { lens, outcome } of verdicts) {
    const { verdict, findings = [], checked, uncertainty } = documents<VerdictOutcome>(outcome).verdict;
    const body = [
      bullets(findings.map(line)),
      checked && `Checked, by its own account: ${checked}`,
      uncertainty && `Not checked: ${uncertainty}`,
    ]
      .filter(Boolean)
      .join("\n");
    const room = Math.floor(EVIDENCE_CHARS / verdicts.length);
    letter.data(`The ${lens} review: ${verdict}`, clip(body, room) || "It gave no finding.");
  }
}
