import { closest } from "fastest-levenshtein";

// Files are edited as bytes, held one to a character, so that whatever is not replaced stays exactly as it was.

const BOM = "\xEF\xBB\xBF";
const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
const withLf = (text: string): string => text.replaceAll("\r\n", "\n");
const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

export type Replacement =
  | { kind: "replaced"; bytes: Buffer; firstLine: number; lines: number }
  | { kind: "ambiguous"; firstLines: number[] }
  | { kind: "absent" };

const MOST_PLACES = 10;

/** Replaces the one place where `old` is, whichever line endings it was written with. */
export function replaceOnce(file: Buffer, old: string, replacement: string): Replacement {
  const raw = file.toString("latin1");
  const text = withLf(raw);
  const wanted = withLf(asBytes(old));
  const places: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0 && places.length < MOST_PLACES; at = text.indexOf(wanted, at + 1))
    places.push(at);
  const [place] = places;
  if (place === undefined) return { kind: "absent" };
  if (places.length > 1) return { kind: "ambiguous", firstLines: places.map((at) => lineAt(text, at)) };

  const start = skip(raw, 0, place);
  const end = skip(raw, start, wanted.length);
  // In a file with mixed endings, the new lines end as the line that they are put into does.
  const lineEnd = raw.indexOf("\n", start);
  const isCrlf = raw[(lineEnd < 0 ? raw.lastIndexOf("\n") : lineEnd) - 1] === "\r";
  const inserted = withEndings(asBytes(replacement), isCrlf);
  const bytes = Buffer.from(raw.slice(0, start) + inserted + raw.slice(end), "latin1");
  return { kind: "replaced", bytes, firstLine: lineAt(text, place), lines: inserted.split("\n").length };
}

/** The offset that lies `count` characters on, where a CRLF counts as one. */
function skip(raw: string, from: number, count: number): number {
  let offset = from;
  for (let left = count; left > 0; left--) offset += raw.startsWith("\r\n", offset) ? 2 : 1;
  return offset;
}

const withEndings = (text: string, isCrlf: boolean): string =>
  isCrlf ? withLf(text).replaceAll("\n", "\r\n") : withLf(text);

/** New content for a whole file, with the BOM and the line endings that it had. */
export function inStyleOf(file: Buffer, content: string): Buffer {
  const raw = file.toString("latin1");
  const [breaks, crlfs] = [raw.split("\n").length - 1, raw.split("\r\n").length - 1];
  const text = asBytes(content.replace(/^\uFEFF/, ""));
  const styled = breaks === 0 ? text : withEndings(text, crlfs * 2 > breaks);
  return Buffer.from(`${raw.startsWith(BOM) ? BOM : ""}${styled}`, "latin1");
}

const COMPARED = { lines: 20_000, chars: 200, wantedLines: 200 };

/** The line, from 1, at which the file looks most like `old`. */
export function likeliestPlace(text: string, old: string): number {
  const plain = (line: string): string => line.replace(/\s+/g, "").slice(0, COMPARED.chars);
  const lines = text.split("\n", COMPARED.lines).map(plain);
  const wanted = old.split("\n", COMPARED.wantedLines).map(plain);

  // Each line that is in both votes for where `old` would start, with its length.
  const votes = new Map<number, number>();
  for (const [offset, line] of wanted.entries()) {
    for (let at = line ? lines.indexOf(line) : -1; at >= 0; at = lines.indexOf(line, at + 1)) {
      votes.set(at - offset, (votes.get(at - offset) ?? 0) + line.length);
    }
  }
  const [best] = [...votes].filter(([, weight]) => weight > 3).sort(([, a], [, b]) => b - a);
  if (best) return Math.max(0, best[0]) + 1;
  const first = wanted.find(Boolean) ?? "";
  const holder = lines.findIndex((line) => line.includes(first));
  return (holder >= 0 ? holder : lines.indexOf(closest(first, lines))) + 1;
}
