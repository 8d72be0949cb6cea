import type { Plan, UnbackedClaim } from "@tutti/contract";
import { CHARTER, type Charter, type MergeOutcome, type Note, plural, someOf } from "@tutti/shared/protocol";
import type { Conflict } from "@tutti/workspace";
import type { Told } from "../loop/journal.ts";
import { type Loaded, preflightWithNotes } from "../memory/preflight.ts";
import { onlyPlans } from "../roles/roles.ts";
import { writeBrief } from "./brief.ts";
import { writeCheckpoint } from "./checkpoint.ts";
import { writeBaseline, writeConflicts, writeIntegration, writeResults } from "./checks.ts";
import { writeContract } from "./contract.ts";
import type { Desk, NoteOf, Reader } from "./desk.ts";
import { writeCarried } from "./earlier.ts";
import { LEADS_WORDS, Letter, USERS_WORDS } from "./letter.ts";
import { writeHandbacks } from "./reports.ts";
import { writeDesignReview, writeFindings, writeReview, writeUnitReview, writeVerdicts } from "./reviews.ts";
import { writeDesign, writeTask } from "./task.ts";

const GIVEN_BY = {
  user: "The user supplied the plan, and it has been started for you.",
  planner: "The plan was made from an architect's reviewed design, and it has been started for you.",
};

/** Puts an assignment's notes into words. The same notes always give the same text. */
export async function writeNotes(reader: Reader, conflicts: Conflict[]): Promise<{ told: Told; memory?: Loaded }> {
  const { assignment, documents, files } = reader;
  const desk = { ...reader, letter: new Letter(), charter: documents<Charter>(CHARTER) };
  for (const note of assignment.notes) await writeNote(desk, note);
  if (conflicts.length > 0 && files.canWrite) {
    writeConflicts(desk.letter, conflicts);
    desk.letter.say(
      "Your copy has these conflicts in it, marked in the files. Settle each so that both changes keep their purpose.",
    );
  }
  const memory = await preflightWithNotes(desk);
  return { told: desk.letter.seal(assignment.number), memory };
}

function writeNote(desk: Desk, note: Note): void | Promise<void> {
  const { letter, documents, assignment, persona } = desk;
  switch (note.kind) {
    case "task":
      return writeTask(desk);
    case "given_plan":
      letter.say(GIVEN_BY[note.by]);
      return writeContract(letter, documents(note.contract));
    case "carried":
      return writeCarried(desk, note);
    case "design":
      writeDesign(letter, documents<{ plan: Plan }>(note.outcome).plan);
      return writeVerdicts(desk, [note.review]);
    case "design_review":
      return writeDesignReview(desk, note);
    case "unit_review":
      return writeUnitReview(desk, note);
    case "brief":
      return writeBrief(desk, note);
    case "review":
      return writeReview(desk, note);
    case "handbacks":
      return writeHandbacks(letter, note.handbacks, documents);
    case "checkpoint":
      return writeCheckpoint(desk, note);
    case "standing":
      return letter.say(describeStanding(note));
    case "challenge":
      return writeChallenge(desk, note.claims);
    case "findings":
      return writeFindings(desk, note);
    case "baseline": {
      const isOld = assignment.notes.some((other) => other.kind === "integration" && other.results);
      return writeBaseline(letter, documents(note.results), note.commands, isOld);
    }
    case "integration":
      writeIntegration(letter, note, documents);
      if (documents<MergeOutcome>(note.merge).conflicts.length === 0) return;
      return letter.say("No check was run. Follow up the later of the two packages: it will get both sides to settle.");
    case "failed_checks":
      letter.say("Not accepted yet: the service ran the checks on a fresh copy with your changes, and they must pass.");
      writeResults(letter, note.results, note.checks, documents);
      return letter.say("Mend what fails, run it yourself, then hand in a whole report again.");
    case "follow_up":
      letter.list("You may now also change", note.writes);
      return letter.section(
        "From the lead",
        `${note.message}\n\nThen hand in a whole report: it replaces any earlier one.`,
        LEADS_WORDS,
      );
    case "message":
      letter.section("From the user", documents(note.text), USERS_WORDS);
      if (!onlyPlans(assignment.role)) return;
      return letter.say("Work that into a whole plan, with no open question that it has answered.");
    case "refusal":
      return letter.list("Refused", note.reasons);
    case "answer_too_early":
      return letter.say("Your answer was not taken, because more was still to come in. Here it is.");
    case "closing":
      return letter.say(
        `No more work can be done: ${note.reason}. Call ${persona.submit} now with what you have, and name the gaps.`,
      );
  }
}

function writeChallenge({ letter, persona }: Desk, claims: UnbackedClaim[]): void {
  const shown = claims.slice(0, 30).map(({ claim, reason }) => `${claim.replace(/\.$/, "")}: ${reason}.`);
  letter.list("Not accepted yet: these do not match the record of what you did and saw", shown);
  letter.mark("isChallenge");
  letter.say(
    `The rest is in order. Put each of these right, with your tools if need be, or take it out. A source is one path, as path:line, one URL, or the start of a command that you ran. Then call ${persona.submit} again with the whole of it. There is no third try.`,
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
