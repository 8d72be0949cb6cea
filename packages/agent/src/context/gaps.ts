import type { Excerpt, Gap, Result, Told } from "../loop/journal.ts";

export const HISTORY = "@history";
export const historyName = (place: number): string => `${HISTORY}/${place}`;
export const outputName = (place: number): string => `@output/${place}`;

const linesIn = (text: string): number => text.split("\n").length;

export function mergeGaps(gaps: readonly Gap[]): Gap[] {
  const merged: Gap[] = [];
  for (const [start, end] of gaps.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

/** The excerpts of `text` between `from` and `to`, placed as they are when that stretch begins at `at`. */
export function excerptsWithin(text: string, excerpts: readonly Excerpt[], [from, to]: Gap, at = 0): Excerpt[] {
  return excerpts.flatMap((excerpt) => {
    let [start, end] = [Math.max(excerpt.start, from), Math.min(excerpt.end, to)];
    if (end < excerpt.end && text[end - 1] === "\n") end--;
    // Without its beginning, a line has lost its number, or the mark of its side of a diff.
    if (excerpt.form && start > excerpt.start && text[start - 1] !== "\n") start = text.indexOf("\n", start) + 1 || end;
    return start < end ? { ...excerpt, start: start - from + at, end: end - from + at } : [];
  });
}

/** An entry as a model is shown it. Each gap says how to read what it hides, and is in no excerpt. */
export function withGaps<Shown extends Told | Result>(entry: Shown, place: number, gaps: readonly Gap[]): Shown {
  const whole = entry.kind === "told" ? entry.text : (entry.data ?? "");
  const page = entry.kind === "result" ? entry.page : undefined;
  const excerpts: Excerpt[] = [];
  let text = "";
  let from = 0;
  let onward = "";
  let line = page?.line ?? 1;
  for (const [start, end] of [...gaps, [whole.length, whole.length] as Gap]) {
    excerpts.push(...excerptsWithin(whole, entry.excerpts ?? [], [from, start], text.length));
    text += whole.slice(from, start);
    if (start === end) break;
    line += linesIn(whole.slice(from, start)) - 1;
    const column = columnAt(whole, start, page);
    const where = { path: page?.path ?? historyName(place), offset: line, column: column > 1 ? column : undefined };
    const [before, after] = [
      text && !text.endsWith("\n") ? "\n" : "",
      end < whole.length && whole[end] !== "\n" ? "\n" : "",
    ];
    onward ||= `offset ${line}${column > 1 ? ` and column ${column}` : ""}`;
    text += `${before}[Hidden for room: read_file ${JSON.stringify(where)}]${after}`;
    line += linesIn(whole.slice(start, end)) - 1;
    from = end;
  }
  if (entry.kind === "told") return { ...entry, text, excerpts };
  // A page's own remark tells of lines that are no longer there.
  const remark = page
    ? `Cut short. The file has ${page.lines} lines. Go on with ${onward}.`
    : `${entry.remark ?? ""} Not all of this is shown.`.trim();
  return { ...entry, data: text, excerpts, remark };
}

function columnAt(text: string, index: number, page: Result["page"]): number {
  const lineStart = index === 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
  const number = page?.isNumbered ? text.indexOf("\t", lineStart) + 1 - lineStart : 0;
  return Math.max(0, index - lineStart - number) + (lineStart === 0 && page ? page.column : 1);
}
