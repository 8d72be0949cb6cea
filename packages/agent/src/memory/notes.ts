import { posix } from "node:path";
import { clip } from "@tutti/shared/protocol";

export type MemoryFile = { path: string; text: string };

/** Something that a project has learned, with the hints that say when it applies. */
export type MemoryNote = {
  /** Its path, with the line of an entry or the anchor of a section. */
  id: string;
  path: string;
  text: string;
  summary: string;
  signals: string[];
  avoid: string[];
};

const MOST_ROUTES = 100;
const MOST_HINTS = 30;
const HINT_CHARS = 200;
const SUMMARY_CHARS = 200;

const BULLET = /^(?:[-*+]|\d{1,3}\.) +/;
const HEADING = /^(#{1,6}) +(.*)/;
const HINT_LINE = /^(signals|avoid)\**:\**(.*)/i;

/** The notes in a memory folder's files. Text that has no hints is no note, and so is never loaded. */
export function notesIn(files: readonly MemoryFile[]): MemoryNote[] {
  const cleaned = files.map(({ path, text }) => ({ path, text: text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n") }));
  return cleaned.flatMap((file) =>
    posix.basename(file.path) === "routes.md" ? routedNotes(file, cleaned) : [...wholeNote(file), ...entriesIn(file)],
  );
}

/** A template in a code fence is not an entry, so fenced lines are blanked. */
function linesOf(text: string): string[] {
  let isFenced = false;
  return text.split("\n").map((line) => {
    const isFence = /^\s{0,8}(```|~~~)/.test(line);
    if (isFence) isFenced = !isFenced;
    return isFence || isFenced ? "" : line;
  });
}

const hintsIn = (list = ""): string[] =>
  list
    .split(/[,;，、]/, MOST_HINTS)
    .map((hint) => clip(hint.trim(), HINT_CHARS).replace(/^["'[]+|["'\].]+$/g, ""))
    .filter(Boolean);

function summaryOf(text: string): string {
  const isProse = (line: string): boolean => /[\p{L}\d]/u.test(line) && !HINT_LINE.test(line);
  const lines = linesOf(text.replace(/^---\n.*?\n---\n/s, "")).filter(isProse);
  const [first = "", second = ""] = lines;
  const title = HEADING.exec(first)?.[2];
  return clip(title ? `${title}: ${second}` : first, SUMMARY_CHARS);
}

/** A file with a `Signals:` line of its own, in its front matter or anywhere else. */
function wholeNote({ path, text }: MemoryFile): MemoryNote[] {
  const found = linesOf(text).map((line) => HINT_LINE.exec(line.replace(/^\*\*/, "")));
  const listed = (name: string): string[] => hintsIn(found.find((match) => match?.[1]?.toLowerCase() === name)?.[2]);
  const signals = listed("signals");
  return signals.length > 0
    ? [{ id: path, path, text, summary: summaryOf(text), signals, avoid: listed("avoid") }]
    : [];
}

/** Bullets that end in `Signals: …`. */
function entriesIn({ path, text }: MemoryFile): MemoryNote[] {
  const entries: { line: number; text: string }[] = [];
  let open: { text: string } | undefined;
  for (const [index, line] of linesOf(text).entries()) {
    if (BULLET.test(line)) open = entries[entries.push({ line: index + 1, text: line.replace(BULLET, "") }) - 1];
    else if (open && /^\s+\S/.test(line)) open.text += ` ${line.trim()}`;
    else open = undefined;
  }
  return entries.flatMap(({ line, text }) => {
    const [lesson = "", signals] = text.split(/\bSignals:/i);
    if (!signals) return [];
    const [rule = "", avoid] = lesson.split(/\bAvoid\b:?/);
    const summary = clip(rule.trim(), SUMMARY_CHARS);
    return { id: `${path}:${line}`, path, text, summary, signals: hintsIn(signals), avoid: hintsIn(avoid) };
  });
}

/** The rows of a table with the columns `id`, `signals`, `load` and `avoid`. Each names a file or a section of one. */
function routedNotes(routes: MemoryFile, files: readonly MemoryFile[]): MemoryNote[] {
  const rows = linesOf(routes.text).filter((line) => line.startsWith("|"));
  const [header = [], ...body] = rows.map((row) => row.split("|").map((cell) => cell.trim()));
  const columns = header.map((name) => name.toLowerCase());
  const byName = new Map(files.map((file) => [file.path, file]));
  return body.slice(0, MOST_ROUTES).flatMap((row) => {
    const cell = (name: string): string => row[columns.indexOf(name)] ?? "";
    const [name = "", anchor] = cell("load").replaceAll("`", "").split("#");
    const file = byName.get(posix.join(posix.dirname(routes.path), name));
    const text = file && (anchor ? sectionOf(file.text, anchor) : file.text);
    if (!file || !text) return [];
    const id = anchor ? `${file.path}#${anchor}` : file.path;
    const hints = { signals: hintsIn(cell("signals")), avoid: hintsIn(cell("avoid")) };
    return { id, path: file.path, text, summary: summaryOf(text), ...hints };
  });
}

function sectionOf(text: string, anchor: string): string | undefined {
  const slug = (title: string): string => title.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  const headings = linesOf(text).map((line) => HEADING.exec(line));
  const start = headings.findIndex((heading) => heading && slug(heading[2] ?? "").endsWith(slug(anchor)));
  const level = headings[start]?.[1]?.length;
  if (!level) return undefined;
  const end = headings.findIndex((heading, line) => line > start && (heading?.[1]?.length ?? 7) <= level);
  return text
    .split("\n")
    .slice(start, end < 0 ? undefined : end)
    .join("\n");
}
