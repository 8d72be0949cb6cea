import { redact } from "@tutti/shared";
import { defused } from "../brief/frame.ts";
import { reportAttachment } from "../brief/names.ts";
import { hidesAnything } from "../context/view.ts";
import type { Workbench } from "../host/workbench.ts";
import { type Entry, readNumberedLine } from "../loop/journal.ts";
import { seenIn, textShown } from "./seen.ts";

/** The packages whose reports were cut short for this agent, and which it has not read to the end since. */
export async function reportsSeenInPart({ journal, files }: Workbench): Promise<{ seenInPart?: string[] }> {
  const notes = journal.filter((entry) => entry.kind === "told");
  if (!journal.some(hidesAnything) && notes.every(({ attachments = {} }) => Object.keys(attachments).length === 0))
    return {};
  const given = new Map(
    notes.flatMap(({ text, excerpts = [], attachments = {} }) =>
      excerpts
        .filter(({ of }) => of === "report")
        .map(({ source, start, end }) => [source, { text: text.slice(start, end), attachments }] as const),
    ),
  );
  const shown = linesShown(journal);
  const seenInPart: string[] = [];
  for (const [id, { text, attachments }] of given) {
    const name = reportAttachment(id);
    const whole = (Object.hasOwn(attachments, name) && (await files.attachment(name))) || text;
    const pieces = shown.get(id) ?? new Set();
    const lines = defused(redact(whole)).split(/\r?\n/);
    if (!lines.every((line) => pieces.has(line) || isMadeOf(line, pieces))) seenInPart.push(id);
  }
  return seenInPart.length > 0 ? { seenInPart } : {};
}

function linesShown(journal: readonly Entry[]): Map<string, Set<string>> {
  const shown = new Map<string, Set<string>>();
  for (const entry of seenIn(journal)) {
    const text = textShown(entry);
    for (const { source, of, start, end, form } of entry.excerpts ?? []) {
      if (of !== "report") continue;
      const lines = shown.get(source) ?? new Set();
      shown.set(source, lines);
      for (const line of defused(text.slice(start, end)).split(/\r?\n/))
        lines.add(form === "numbered" ? readNumberedLine(line).text : line);
    }
  }
  return shown;
}

/** A long line is shown in pieces, each of which begins within those before it. */
function isMadeOf(line: string, pieces: Set<string>): boolean {
  for (let reached = 0; reached < line.length; ) {
    const before = reached;
    for (const piece of pieces) {
      const from = line.lastIndexOf(piece, reached);
      if (from >= 0) reached = Math.max(reached, from + piece.length);
    }
    if (reached === before) return false;
  }
  return true;
}
