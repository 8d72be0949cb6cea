import type { TaskContract, WorkPackage } from "@tutti/contract";
import { type Batch, CHARTER, CLEANUP, DIGEST, head } from "@tutti/shared/protocol";
import { hintsFor, writeHints } from "../memory/recall.ts";
import { printablePath } from "../tools/file-view.ts";
import type { Desk, NoteOf } from "./desk.ts";
import { LEADS_WORDS, type Letter, USERS_WORDS } from "./letter.ts";
import { TASK_ATTACHMENT } from "./names.ts";
import { writeHandbacks } from "./reports.ts";
import { writeWebAccess } from "./research.ts";
import { writeConventions, writeNamedRoles } from "./task.ts";

type Brief = Desk & { note: NoteOf<"brief">; contract: TaskContract; spec: WorkPackage };

const INLINE_TASK_CHARS = 8000;

export async function writeBrief(desk: Desk, note: NoteOf<"brief">): Promise<void> {
  const { letter, charter, documents } = desk;
  const contract = documents<TaskContract>(note.contract);
  const brief = { ...desk, note, contract, spec: documents<WorkPackage>(note.spec) };
  if (note.revised) letter.say("The lead has revised your brief. Keep what you have done that still serves it.");
  if (isCleanup(brief) || note.batch) letter.mark("mayChangeNothing");
  await (charter.policy.brief === "packet" ? writePacket(brief) : writeProse(brief));
}

/** What all of a run's workers share comes first, so that providers can cache it. */
async function writeProse(brief: Brief): Promise<void> {
  const { letter, note, spec, files } = brief;
  if (!note.revised && files.canWrite) await writeConventions(brief);
  writeGoal(brief);
  writeMode(brief);
  letter.list("You can read only", spec.reads);
  letter.list("You cannot read", spec.excludes);
  if (files.canWrite) {
    if (files.ownsOnlyItsBatch) letter.say("You may change only your files.");
    else letter.list("You may change only", brief.assignment.package?.writes);
    letter.list("Nobody may change", brief.charter.protect);
    writeTestAllowance(brief);
    writeChecks(brief);
    writeInheritedEdits(brief);
  }
  letter.list("You are done when", spec.acceptance);
  await writeMemory(brief);
  writeInputs(brief);
}

/** Every field, in one order, whether or not it has anything in it. */
async function writePacket(brief: Brief): Promise<void> {
  const { letter, note, spec, charter, assignment, persona, files } = brief;
  const fields: Record<string, () => void | Promise<void>> = {
    Role: () => letter.say(note.role === assignment.role ? note.role : `${note.role} (${assignment.role})`),
    Goal: () => writeGoal(brief),
    Mode() {
      letter.say(files.canWrite ? "write" : "read-only");
      writeMode(brief);
      if (files.canWrite) writeInheritedEdits(brief);
    },
    "Read set"() {
      if (spec.reads?.length) letter.list("You can read only", spec.reads);
      else if (files.tree) letter.say("Every file that is not forbidden.");
    },
    "Write set"() {
      if (!files.canWrite) return;
      if (files.ownsOnlyItsBatch) letter.say("Only your files.");
      else if (assignment.package?.writes) letter.list("You may change only", assignment.package.writes);
      else letter.say("Every file that is not forbidden.");
      writeTestAllowance(brief);
    },
    "Forbidden scope"() {
      letter.list("You cannot read", spec.excludes);
      letter.list("Nobody may change", charter.protect);
    },
    async "Injected docs"() {
      await writeConventions(brief);
      await writeMemory(brief);
    },
    Dependencies: () => writeInputs(brief),
    Evidence() {
      if (!files.canWrite) return letter.say("A source and an exact quote for each claim that matters.");
      letter.say("Your change itself, and each check that you ran after your last edit.");
      writeChecks(brief);
    },
    "Stop condition"() {
      letter.say("Stop when the objective is met, or when you cannot go on within your scope.");
      letter.list("You are done when", spec.acceptance);
    },
    "Return format": () =>
      letter.say(
        `${assignment.byPeer ? "Your last message" : `One call of ${persona.submit}`}: the status (complete, partial or blocked), a short result, the ${assignment.role === "builder" ? "checks that you ran" : "evidence"} and the risks. No transcript or raw log.`,
      ),
  };
  for (const [name, write] of Object.entries(fields)) await letter.field(name, write);
}

function writeGoal({ letter, charter, assignment, note, contract, spec }: Brief): void {
  for (const { task } of charter.earlier ?? []) letter.section("The user asked earlier", task, USERS_WORDS);
  letter.section("The user's task, for background", head(charter.task, INLINE_TASK_CHARS), USERS_WORDS);
  if (charter.task.length > INLINE_TASK_CHARS) {
    letter.attach(TASK_ATTACHMENT, CHARTER);
    letter.say(`The task is cut short. All of it is in the file "${TASK_ATTACHMENT}".`);
  }
  letter.section("The team's goal", contract.goal);
  letter.list("Constraints", contract.constraints);
  letter.section("The design that the whole team follows", contract.design, LEADS_WORDS);
  letter.section(
    note.role === assignment.role ? "Your objective" : `Your objective, as ${note.role}`,
    spec.objective,
    LEADS_WORDS,
  );
  letter.section("Context", spec.context, LEADS_WORDS);
  if (note.batch) writeBatch(letter, note.batch);
}

/** A digest stands in for its reports, which were chosen to fit, so it gets them whole. */
const writeInputs = ({ letter, note, documents }: Brief): void =>
  writeHandbacks(letter, note.inputs, documents, note.role === DIGEST);

function writeBatch(letter: Letter, { items, areFiles }: Batch): void {
  const how = areFiles
    ? "Read each to its end with read_file, as many in one turn as you can: the service counts the lines that you were shown. Report findings by path. List files that are in order only if your objective asks."
    : "Deal with every one, and report on each by name.";
  letter.say(`Your objective applies to the ${areFiles ? "files" : "items"} below, and others do the rest. ${how}`);
  letter.list(
    areFiles ? "Your files" : "Your items",
    areFiles ? items.map(printablePath) : items,
    areFiles ? undefined : LEADS_WORDS,
  );
}

async function writeMemory({ letter, charter, assignment, contract, spec, files }: Brief): Promise<void> {
  if (!charter.policy.memory) return;
  const plan = { goal: contract.goal, checks: assignment.checks };
  writeHints(letter, await hintsFor(files, { task: charter.task, plan, packages: [spec] }));
}

const isCleanup = ({ note }: Brief): boolean => note.role === CLEANUP;

/** Where this agent's work differs from what its role's prompt says. */
function writeMode(brief: Brief): void {
  const { letter, charter, assignment, spec, files } = brief;
  if (isCleanup(brief)) letter.say('Behaviour must stay as it is. If nothing is worth changing, report "complete".');
  if (assignment.role === "builder" && !files.canWrite)
    letter.say("Your role cannot change files, even by a command. Report what should change instead.");
  if (charter.policy.planner === "routed" && (assignment.role === "builder" || assignment.role === "explorer"))
    letter.say(
      "Run only what bears on your own part, and no project-wide check: the service runs any that the plan names.",
    );
  if (assignment.role !== "orchestrator") return;
  letter.say(`A plan of yours may have at most ${charter.caps.fanout} packages, and fewer if the run has less room.`);
  letter.list("Your builders may change only", spec.writes);
  letter.list("Your packages may have only these roles", spec.allowedRoles);
  writeWebAccess(brief);
  writeNamedRoles(brief);
}

function writeTestAllowance({ letter, charter, contract }: Brief): void {
  letter.section("You may change existing tests, for this reason", charter.changesTests ?? contract.changesTests);
}

function writeChecks({ letter, assignment }: Brief): void {
  letter.list("Checks that the service will run on the merged result", assignment.checks);
}

function writeInheritedEdits({ letter, note, files }: Brief): void {
  if (note.revised) return;
  letter.list(
    "An earlier builder's edits are already in your copy",
    files.ownEdits.slice(0, 50).map(({ path }) => printablePath(path)),
  );
}
