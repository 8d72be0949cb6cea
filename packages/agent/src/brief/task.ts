import type { Plan } from "@tutti/contract";
import { clip, plural } from "@tutti/shared/protocol";
import { writeMcpTools } from "../mcp/briefing.ts";
import { leadingHabits, planningHabits } from "../roles/habits.ts";
import type { FileView } from "../tools/file-view.ts";
import { listing } from "../tools/list-files.ts";
import type { Desk } from "./desk.ts";
import { writeEarlier } from "./earlier.ts";
import { bullets, type Letter, USERS_WORDS } from "./letter.ts";
import { writeWebAccess } from "./research.ts";

const INSTRUCTION_CHARS = 12_000;
/** Shared among the named roles, within these bounds for each. */
const DESCRIPTION_CHARS = { shared: 8000, most: 300, least: 60 };

/** The first message of whoever plans or leads. */
export async function writeTask(desk: Desk): Promise<void> {
  const { letter, charter, files, assignment } = desk;
  const { workerSeats, atOnce } = charter;
  const { fanout, agents } = charter.caps;
  const scope = workerSeats === fanout && fanout < agents ? "one plan" : "this run";
  const team = `You may use ${plural(workerSeats, "worker")} in ${scope}, ${Math.min(atOnce, workerSeats)} at a time. ${assignment.role === "lead" ? "Follow-ups and byLead" : "byLead"} packages do not count.`;
  letter.say(workerSeats > 0 ? team : "This run has no workers. If you plan, mark every package byLead.");
  const habits = [...planningHabits(charter), ...(assignment.role === "lead" ? leadingHabits(charter) : [])];
  for (const habit of habits) letter.say(habit);
  writeWebAccess(desk);
  writeNamedRoles(desk);
  writeMcpTools(desk);
  if (files.tree) {
    letter.data(`Workspace: ${plural(files.paths.length, "file")}`, listing(files.paths, files, 60));
    await writeConventions(desk);
  } else
    letter.say(
      charter.canSearch
        ? "There is no workspace, so there are no files to explore."
        : "There is no workspace to explore, and no web search.",
    );
  writeEarlier(desk);
  letter.section("Task", charter.task, USERS_WORDS);
  letter.list("The user's acceptance criteria", charter.acceptance, USERS_WORDS);
  if (charter.outputSchema && assignment.role === "lead")
    letter.section(
      "submit_answer needs an output that is valid against this JSON Schema",
      JSON.stringify(charter.outputSchema),
    );
  letter.list("Checks that the service runs on the result, and that must pass", assignment.checks);
  letter.list("Nobody may change", charter.protect);
  letter.section("The user allows changes to existing tests", charter.changesTests);
}

export function writeNamedRoles({ letter, charter: { roles } }: Desk): void {
  if (roles.length === 0) return;
  const { shared, most, least } = DESCRIPTION_CHARS;
  const room = Math.max(least, Math.min(most, Math.floor(shared / roles.length)));
  letter.data(
    "More roles that a package may have, each with the role that it is a kind of",
    bullets(
      roles.map(({ name, base, description }) => `${name} (${base}): ${clip(description.replace(/\s+/g, " "), room)}`),
    ),
  );
}

export const conventionsFile = (files: FileView): string | undefined =>
  ["AGENTS.md", "CLAUDE.md"].find((path) => files.tree?.has(path) && files.allows(path));

export async function writeConventions({ letter, files }: Desk): Promise<void> {
  const name = conventionsFile(files);
  const file = name ? await files.tree?.readText(name) : undefined;
  if (!name || file?.kind !== "text") return;
  letter.data(
    `The project's conventions (${name}). Keep to them where they fit the task`,
    clip(file.text, INSTRUCTION_CHARS),
    { source: name },
  );
}

/** An architect's plan, for those who judge it or build on it. */
export function writeDesign(letter: Letter, { design, packages, ...rest }: Plan): void {
  letter.data("The architect's design", design ?? "It gave none, but for its plan.");
  letter.data(
    "The rest of its plan, and then each package",
    [rest, ...packages].map((part) => JSON.stringify(part)).join("\n"),
  );
}
