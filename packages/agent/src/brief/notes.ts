import type { Finding, TaskContract, UnbackedClaim, WorkPackage } from "@tutti/contract";
import {
  type AnswerOutcome,
  type Assignment,
  CHARTER,
  type Charter,
  clip,
  head,
  type MergeOutcome,
  type Note,
  plural,
  type ReportOutcome,
  someOf,
  type VerdictOutcome,
} from "@tutti/shared/protocol";
import type { Conflict } from "@tutti/workspace";
import type { Told } from "../loop/journal.ts";
import { ROLES } from "../roles/roles.ts";
import { type FileView, printablePath } from "../tools/file-view.ts";
import { listing } from "../tools/list-files.ts";
import { writeBaseline, writeConflicts, writeIntegration, writeResults } from "./checks.ts";
import { bullets, LEADS_WORDS, Letter, USERS_WORDS } from "./letter.ts";
import { TASK_ATTACHMENT } from "./names.ts";
import { citationText, type Documents, writeHandbacks } from "./reports.ts";

type Desk = { letter: Letter; assignment: Assignment; charter: Charter; documents: Documents; files: FileView };
type NoteOf<Kind> = Extract<Note, { kind: Kind }>;

const INLINE_TASK_CHARS = 8000;
const INSTRUCTION_CHARS = 12_000;
const REVIEW_EVIDENCE_CHARS = 40_000;

/** Puts an assignment's notes into words. The same notes always give the same text. */
export async function writeNotes(
  assignment: Assignment,
  documents: Documents,
  files: FileView,
  conflicts: Conflict[],
): Promise<Told> {
  const desk = { letter: new Letter(), assignment, charter: documents<Charter>(CHARTER), documents, files };
  for (const note of assignment.notes) await writeNote(desk, note);
  if (conflicts.length > 0 && files.canWrite) {
    writeConflicts(desk.letter, conflicts);
    desk.letter.say(
      "Your copy has these conflicts in it, marked in the files. Settle each so that both changes keep their purpose.",
    );
  }
  const told = desk.letter.seal(assignment.number);
  return assignment.notes.some(({ kind }) => kind === "challenge") ? { ...told, isChallenge: true } : told;
}

function writeNote(desk: Desk, note: Note): void | Promise<void> {
  const { letter, documents } = desk;
  switch (note.kind) {
    case "task":
      return writeTask(desk);
    case "given_plan":
      letter.say("The user supplied the plan, and it has been started for you.");
      return writeContract(letter, documents(note.contract));
    case "brief":
      return writeBrief(desk, note);
    case "review":
      return writeReview(desk, note);
    case "handbacks":
      return writeHandbacks(letter, note.handbacks, documents);
    case "standing":
      return letter.say(describeStanding(note));
    case "challenge":
      return writeChallenge(desk, note.claims);
    case "findings":
      return writeFindings(desk, note);
    case "baseline": {
      const isOld = desk.assignment.notes.some((other) => other.kind === "integration" && other.results);
      return writeBaseline(letter, documents(note.results), note.commands, isOld);
    }
    case "integration":
      writeIntegration(letter, note, documents);
      if (documents<MergeOutcome>(note.merge).conflicts.length === 0) return;
      return letter.say("No check was run. Follow up the later of the two packages: it will get both sides to settle.");
    case "failed_checks":
      writeResults(letter, note.results, note.checks, documents);
      return letter.say(
        "The service ran these on a fresh copy with your changes. Mend what fails, then hand in a whole report again.",
      );
    case "follow_up":
      letter.list("You may now also change", note.writes);
      return letter.section(
        "From the lead",
        `${note.message}\n\nThen hand in a whole report: it replaces any earlier one.`,
        LEADS_WORDS,
      );
    case "message":
      return letter.section("From the user", documents(note.text), USERS_WORDS);
    case "refusal":
      return letter.list("Refused", note.reasons);
    case "answer_too_early":
      return letter.say("Your answer was not taken, because more was still to come in. Here it is.");
    case "closing":
      return letter.say(
        `No more work can be done: ${note.reason}. Call submit_answer now with what you have, and name the gaps.`,
      );
  }
}

async function writeTask(desk: Desk): Promise<void> {
  const { letter, charter, files, assignment } = desk;
  const { workerSeats, atOnce } = charter;
  const team = `You may use ${plural(workerSeats, "worker")} in this run, ${Math.min(atOnce, workerSeats)} at a time. Follow-ups and byLead packages do not count.`;
  letter.say(workerSeats > 0 ? team : "This run has no workers. If you plan, mark every package byLead.");
  if (files.tree) {
    letter.data(`Workspace: ${plural(files.paths.length, "file")}`, listing(files.paths, files, 60));
    await writeProjectNotes(desk);
  } else letter.say("There is no workspace, so there are no files to explore.");
  letter.section("Task", charter.task, USERS_WORDS);
  letter.list("The user's acceptance criteria", charter.acceptance, USERS_WORDS);
  letter.list("Checks that the service runs on the result, and that must pass", assignment.checks);
  letter.list("Nobody may change", charter.protect);
  letter.section("The user allows changes to existing tests", charter.changesTests);
}

async function writeProjectNotes({ letter, files }: Desk): Promise<void> {
  const name = ["AGENTS.md", "CLAUDE.md"].find((path) => files.tree?.has(path) && files.allows(path));
  const file = name ? await files.tree?.readText(name) : undefined;
  if (!name || file?.kind !== "text") return;
  letter.data(
    `The project's conventions (${name}). Keep to them where they fit the task`,
    clip(file.text, INSTRUCTION_CHARS),
    { source: name },
  );
}

function writeContract(letter: Letter, contract: TaskContract): void {
  letter.section("Goal", contract.goal);
  letter.list("Deliverables", contract.deliverables);
  letter.list("Constraints", contract.constraints);
  letter.list("Acceptance criteria", contract.acceptance);
  letter.list("Unknown at the start", contract.unknowns);
}

/** What all of a run's workers share comes first, so that providers can cache it. */
async function writeBrief(desk: Desk, note: NoteOf<"brief">): Promise<void> {
  const { letter, charter, documents, assignment, files } = desk;
  if (note.revised) letter.say("The lead has revised your brief. Keep what you have done that still serves it.");
  else if (files.canWrite) await writeProjectNotes(desk);
  const contract = documents<TaskContract>(note.contract);
  const spec = documents<WorkPackage>(note.spec);
  letter.section("The user's task, for background", head(charter.task, INLINE_TASK_CHARS), USERS_WORDS);
  if (charter.task.length > INLINE_TASK_CHARS) {
    letter.attach(TASK_ATTACHMENT, CHARTER);
    letter.say(`The task is cut short. All of it is in the file "${TASK_ATTACHMENT}".`);
  }
  letter.section("The team's goal", contract.goal);
  letter.list("Constraints", contract.constraints);
  letter.section(
    note.role === assignment.role ? "Your objective" : `Your objective, as ${note.role}`,
    spec.objective,
    LEADS_WORDS,
  );
  letter.section("Context", spec.context, LEADS_WORDS);
  letter.list("You can read only", spec.reads);
  letter.list("You cannot read", spec.excludes);
  if (files.canWrite) {
    letter.list("You may change only", assignment.package?.writes);
    letter.list("Nobody may change", charter.protect);
    letter.section("You may change existing tests, for this reason", charter.changesTests ?? contract.changesTests);
    letter.list("Checks that the service will run on the merged result", assignment.checks);
    if (!note.revised)
      letter.list(
        "An earlier builder's edits are already in your copy",
        files.ownEdits.slice(0, 50).map(({ path }) => printablePath(path)),
      );
  }
  letter.list("You are done when", spec.acceptance);
  writeHandbacks(letter, note.inputs, documents);
}

function writeReview({ letter, charter, documents }: Desk, note: NoteOf<"review">): void {
  if (!note.again) {
    letter.section("Task", charter.task, USERS_WORDS);
    letter.list("The user's acceptance criteria", charter.acceptance);
  } else {
    letter.say(
      "The answer has been revised. Check that each finding is mended, and that nothing else broke. Repeat word for word a finding that stands unchanged: that shows that repairing is not helping.",
    );
  }
  for (const message of note.messages) letter.section("The user added", documents(message));
  if (note.contract) writeContract(letter, documents(note.contract));
  const { answer, citations } = documents<AnswerOutcome>(note.answer);
  letter.data("The answer", answer.answer);
  if (answer.gaps?.length) letter.data("Gaps that the user is told of with it", bullets(answer.gaps));
  if (citations.length > 0)
    letter.data("Its citations", clip(bullets(citations.map(citationText)), REVIEW_EVIDENCE_CHARS));

  const cited = new Set(citations.map(({ source }) => source));
  const gathered = note.reports.flatMap((key) => documents<ReportOutcome>(key).citations);
  const others = [...new Map(gathered.map((each) => [each.source, each])).values()].filter(
    ({ source }) => !cited.has(source),
  );
  if (others.length > 0)
    letter.data(
      "Evidence that the team gathered and the answer does not cite",
      clip(bullets(others.map(citationText)), REVIEW_EVIDENCE_CHARS),
    );
  if (note.integration) writeIntegration(letter, note.integration, documents);
  if (note.tier === "V3") {
    letter.say(
      "The stakes are high. Assume that the answer is wrong somewhere, and try to show it: look for the counterexample, the missed case and the harm that acting on it could do.",
    );
  }
}

function writeChallenge({ letter, assignment }: Desk, claims: UnbackedClaim[]): void {
  const shown = claims.slice(0, 30).map(({ claim, reason }) => `${claim.replace(/\.$/, "")}: ${reason}.`);
  letter.list("Not accepted yet: these do not match the record of what you did and saw", shown);
  const tool = ROLES[assignment.role].submissions[0].spec.name;
  letter.say(
    `The rest is in order. Put each of these right, with your tools if need be, or take it out. Then call ${tool} again with the whole of it. There is no third try.`,
  );
}

function writeFindings({ letter, documents }: Desk, note: NoteOf<"findings">): void {
  const { findings = [], uncertainty } = documents<VerdictOutcome>(note.verdict).verdict;
  const line = ({ severity, criterion, evidence, correction }: Finding): string =>
    `${severity}: ${criterion}\n  evidence: ${evidence}${correction ? `\n  suggested: ${correction}` : ""}`;
  const body = [bullets(findings.map(line)), uncertainty].filter(Boolean).join("\n");
  letter.data("The independent review failed your answer", clip(body, REVIEW_EVIDENCE_CHARS) || "It gave no finding.");
  const last = note.repairsLeft === 0 ? " This is the last repair." : "";
  letter.say(
    `Check each blocker and major finding. Mend what is right in it, through a builder if files must change; where it is wrong, add the evidence that shows so. Then submit the whole answer again, for another review.${last}`,
  );
}

function describeStanding({ busy, stuck, held, freeSeats }: NoteOf<"standing">): string {
  return [
    busy.length + stuck.length + held.length === 0 && "All the planned work is in.",
    busy.length > 0 &&
      `Still at work: ${someOf(busy)}. Do not answer before that is in; call wait if you have nothing to change.`,
    stuck.length > 0 && `Stuck: ${someOf(stuck)}.`,
    held.length > 0 && `Not started: ${someOf(held)}.`,
    held.length > 0 && busy.length + stuck.length === 0 && "Call wait to start them, or replan.",
    `Room for ${plural(freeSeats, "more worker")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
