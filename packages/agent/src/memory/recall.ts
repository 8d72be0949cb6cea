import type { Plan, WorkPackage } from "@tutti/contract";
import { clip, head } from "@tutti/shared/protocol";
import type { Letter } from "../brief/letter.ts";
import type { FileView } from "../tools/file-view.ts";
import { type Hint, matchingNotes } from "./hints.ts";
import { type MemoryFile, notesIn } from "./notes.ts";

/** What is known of the work when its memory is looked up. */
export type Work = { task: string; plan?: Pick<Plan, "goal" | "design" | "checks">; packages?: readonly WorkPackage[] };

const NOTE_FILE = /^(Harness|\.tutti)\/memory\/[^/]+$/;
const MOST = { files: 200, fileChars: 100_000, notes: 1000, scenarioChars: 20_000, noteChars: 4000 };

/** The text files among `paths` that the agent may read. */
export async function readAll(files: FileView, paths: readonly string[]): Promise<MemoryFile[]> {
  const read = paths.filter(files.allows).map(async (path) => {
    const file = await files.tree?.readText(path);
    return file?.kind === "text" && file.text.trim() ? { path, text: head(file.text, MOST.fileChars) } : [];
  });
  return (await Promise.all(read)).flat();
}

/** The notes in the project's memory that bear on this work. */
export async function hintsFor(files: FileView, { task, plan, packages = [] }: Work): Promise<Hint[]> {
  const paths = files.paths.filter((path) => NOTE_FILE.test(path)).slice(0, MOST.files);
  const notes = notesIn(await readAll(files, paths)).slice(0, MOST.notes);
  const texts = [
    [task],
    [plan?.goal, plan?.checks, plan?.design],
    packages.flatMap(({ objective, context, reads, writes }) => [writes, reads, objective, context]),
  ];
  const text = texts.map((part) => head(part.flat().join("\n"), MOST.scenarioChars)).join("\n");
  return matchingNotes(notes, { text, roles: packages.map(({ role }) => role) });
}

export const reasonFor = ({ note, because }: Hint): string => `${note.id} because ${clip(because.join(", "), 200)}`;

export function writeHints(letter: Letter, hints: readonly Hint[]): void {
  if (hints.length === 0) letter.say("memory hints: none");
  for (const hint of hints) {
    const { note, whole } = hint;
    const heading = `${whole ? "A note" : "The gist of a note"} from the project's memory. Its first line says why it was loaded. Heed it where it fits the task`;
    letter.data(heading, `${reasonFor(hint)}\n${whole ? clip(note.text.trim(), MOST.noteChars) : note.summary}`, {
      source: note.path,
    });
  }
}
