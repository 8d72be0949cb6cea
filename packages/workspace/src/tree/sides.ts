import { isBinary } from "../bytes.ts";
import type { Content } from "./merge-file.ts";

const SIDE_CHARS = 1000;
const MOST_PLACES = 3;

/** Each side is cut by itself, so that a long one cannot crowd the other out. */
function clipped(text: string): string {
  if (text.length <= SIDE_CHARS) return text;
  return `${text.slice(0, SIDE_CHARS).toWellFormed()}\n… ${text.length - SIDE_CHARS} more characters\n`;
}

/** The first few places of a file that have conflict markers with these names. */
export function markedSides(bytes: Buffer, [earlier, later]: [string, string]): string {
  const lines = bytes.toString().split(/\r?\n/);
  const [opening, closing] = [`<<<<<<< ${earlier}`, `>>>>>>> ${later}`];
  const places: string[] = [];
  for (let start = lines.indexOf(opening); start >= 0; ) {
    if (places.length === MOST_PLACES) return `${places.join("\n")}\n… and more, further down`;
    const middle = lines.indexOf("=======", start);
    const end = lines.indexOf(closing, middle);
    if (middle < 0 || end < 0) break;
    const side = (from: number, to: number): string =>
      to > from + 1 ? clipped(`${lines.slice(from + 1, to).join("\n")}\n`) : "";
    places.push(`At line ${start + 1}:\n${opening}\n${side(start, middle)}=======\n${side(middle, end)}${closing}`);
    start = lines.indexOf(opening, end);
  }
  return places.join("\n");
}

/** For files that cannot hold markers. */
export function wholeSide(name: string, content: Content | null): string {
  if (!content) return `${name} deleted it.`;
  if (content.mode === "link") return `${name} has a link to ${clipped(content.bytes.toString())}`;
  if (isBinary(content.bytes)) return `${name} has a binary file of ${content.bytes.length} bytes.`;
  return `${name} has:\n${clipped(content.bytes.toString()).trimEnd()}`;
}
