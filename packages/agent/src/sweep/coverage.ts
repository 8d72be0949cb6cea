import type { Coverage } from "@tutti/shared";
import type { Tree } from "@tutti/workspace";
import { seenIn } from "../challenge/seen.ts";
import { type Entry, readNumberedLine } from "../loop/journal.ts";
import { linesToShow } from "../tools/read-file.ts";

/** For each line of one version of a file, how far from its start the agent has been shown it. */
type Reading = { lines: string[]; shown: Map<number, number> };

/**
 * Holds what `read_file` really showed against the files themselves. A builder's edits make new versions, and a file
 * counts as read once any one version has been shown whole. `base` is the tree before the agent's own edits.
 */
export async function coverageIn(journal: readonly Entry[], base: Tree, paths: readonly string[]): Promise<Coverage> {
  const wanted = new Set(paths);
  const readings = new Map<string, Reading>();
  const [opened, whole] = [new Set<string>(), new Set<string>()];
  let tree = base;
  for (const entry of seenIn(journal)) {
    if (entry.edits?.length) {
      tree = tree.with(entry.edits);
      for (const { path } of entry.edits) readings.delete(path);
    }
    if (entry.kind !== "result" || entry.tool !== "read_file") continue;
    for (const { source, start, end } of entry.excerpts ?? []) {
      if (!wanted.has(source) || whole.has(source)) continue;
      const reading = readings.get(source) ?? (await startReading(tree, source));
      readings.set(source, reading);
      opened.add(source);
      note(reading, entry.data?.slice(start, end) ?? "");
      if (reading.lines.every((line, index) => reading.shown.get(index) === line.length)) whole.add(source);
    }
  }
  return {
    partly: paths.filter((path) => opened.has(path) && !whole.has(path)),
    unread: paths.filter((path) => !opened.has(path)),
  };
}

async function startReading(tree: Tree, path: string): Promise<Reading> {
  const file = await tree.readText(path);
  return { lines: file?.kind === "text" ? linesToShow(file.text) : [], shown: new Map() };
}

/** A very long line comes in pieces, each of which must begin within what has been shown of it. */
function note({ lines, shown }: Reading, page: string): void {
  for (const { number, text } of page ? page.split("\n").map(readNumberedLine) : []) {
    const reached = shown.get(number - 1) ?? 0;
    const from = lines[number - 1]?.lastIndexOf(text, reached) ?? -1;
    if (from >= 0) shown.set(number - 1, Math.max(reached, from + text.length));
  }
}
