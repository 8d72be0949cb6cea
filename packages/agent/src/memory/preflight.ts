import type { EventData, Plan, TaskContract, WorkPackage } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import type { Desk } from "../brief/desk.ts";
import { Letter } from "../brief/letter.ts";
import { conventionsFile } from "../brief/task.ts";
import { upToLastReply } from "../challenge/seen.ts";
import type { Workbench } from "../host/workbench.ts";
import { hintsFor, readAll, reasonFor, type Work, writeHints } from "./recall.ts";

export type Loaded = Omit<EventData["memory.loaded"], "agent" | "package">;

const INDEXES = ["Harness/MEMORY.md", ".tutti/MEMORY.md"];
const ALWAYS_LOADED = ["CLAUDE.md", ...INDEXES, "Harness/README.md"];
const FILE_CHARS = 12_000;

/** Writes the project's memory into the letter, but for the conventions, which came with the task. */
async function load(
  { letter, files }: Pick<Desk, "letter" | "files">,
  work: Work,
): Promise<Loaded & { isEmpty: boolean }> {
  const wanted = ALWAYS_LOADED.filter((path) => path !== conventionsFile(files));
  const [documents, hints] = await Promise.all([readAll(files, wanted), hintsFor(files, work)]);
  for (const { path, text } of documents)
    letter.data(`The project's memory (${path}). Heed it where it fits the task`, clip(text, FILE_CHARS), {
      source: path,
    });
  writeHints(letter, hints);
  letter.mark("hasMemory");
  const index = documents.find(({ path }) => INDEXES.includes(path))?.path;
  return { index, notes: hints.map(reasonFor), isEmpty: documents.length + hints.length === 0 };
}

/**
 * An architect, or a lead whose plan was made for it, cannot answer directly, and so is given the memory at once.
 * Returns what to announce, which is nothing if another agent of the run has done that.
 */
export async function preflightWithNotes(desk: Desk): Promise<Loaded | undefined> {
  const { assignment, charter, documents } = desk;
  const { role, notes } = assignment;
  const given = notes.find((note) => note.kind === "given_plan");
  if (!charter.policy.memory || !notes.some(({ kind }) => kind === "task")) return undefined;
  if (role === "lead" && !given) return undefined;
  const design = notes.find((note) => note.kind === "design");
  const plan = design && documents<{ plan: Plan }>(design.outcome).plan;
  const contract = given && documents<TaskContract>(given.contract);
  const returned = notes.flatMap((note) => (note.kind === "handbacks" ? note.handbacks : []));
  const packages = plan?.packages ?? returned.flatMap(({ spec }) => (spec ? documents<WorkPackage>(spec) : []));
  const { index, notes: loaded } = await load(desk, { task: charter.task, plan: plan ?? contract, packages });
  return role === "architect" || given?.by === "user" ? { index, notes: loaded } : undefined;
}

/** A direct answer needs no memory, so it is loaded at the lead's first plan. Says whether that was handed back. */
export async function handBackWithMemory(bench: Workbench, plan: Plan): Promise<boolean> {
  const { assignment, charter, journal, files, session } = bench;
  if (!charter.policy.memory || assignment.role !== "lead") return false;
  const wasDone = upToLastReply(journal).some((entry) =>
    entry.kind === "result"
      ? entry.tool === "submit_plan" && entry.outcome === "submitted"
      : entry.kind === "told" && entry.hasMemory,
  );
  if (wasDone) return false;

  const letter = new Letter();
  const { isEmpty, ...loaded } = await load({ letter, files }, { task: charter.task, plan, packages: plan.packages });
  session.emit({ type: "memory.loaded", data: { ...session.identity, ...loaded } });
  if (isEmpty) return false;
  letter.say(
    "Your plan has not started, so that you could read this first. Call submit_plan again, changed only if this calls for it. Workers are given the notes that match their own packages.",
  );
  bench.record(letter.seal(assignment.number));
  return true;
}
