import { head } from "@tutti/shared/protocol";
import { DATA_END } from "../brief/frame.ts";
import type { Entry, Excerpt, Gap } from "../loop/journal.ts";

/** A stretch of an entry that may be shortened. `block` is what goes if none of it is shown. */
export type Piece = { place: number; text: string; body: Gap; block: Gap; keepsEnd: boolean };
export type PlacedGap = { place: number; gap: Gap };

/** Less of a text than this says nothing. */
const LEAST_CHARS = 240;
/** A gap has to be longer than the words that stand in for it. */
const LEAST_GAP_CHARS = 120;

const lengthOf = ({ body: [start, end] }: Piece): number => end - start;
export const charsIn = (pieces: readonly Piece[]): number => pieces.reduce((sum, piece) => sum + lengthOf(piece), 0);

/** A tool's output, or the files, reports and diffs in a note. */
export function materialIn(entry: Entry, place: number): Piece[] {
  // A command says at its end how it went.
  const isCommand = (excerpts: Excerpt[] = [], at: number): boolean =>
    excerpts.some(({ of, start }) => of === "command" && start === at);
  if (entry.kind === "result" && entry.data) {
    const all: Gap = [0, entry.data.length];
    return [{ place, text: entry.data, body: all, block: all, keepsEnd: !entry.page && isCommand(entry.excerpts, 0) }];
  }
  if (entry.kind !== "told") return [];
  const parts = entry.parts ?? [];
  return parts.flatMap(({ heading, start, end, isData }, index): Piece[] => {
    if (!isData) return [];
    const next = parts[index + 1];
    // Neighbours touch, so that a hundred hidden reports leave one gap.
    const block: Gap = [heading, next?.isData ? next.heading : end + DATA_END.length];
    return [{ place, text: entry.text, body: [start, end], block, keepsEnd: isCommand(entry.excerpts, start) }];
  });
}

/** The task, the objective and whatever else an agent is held to. */
export function termsIn(entry: Entry, place: number): Piece[] {
  if (entry.kind !== "told") return [];
  return (entry.parts ?? []).flatMap(({ start, end, isData }): Piece[] =>
    isData ? [] : [{ place, text: entry.text, body: [start, end], block: [start, end], keepsEnd: true }],
  );
}

export const hidden = (pieces: readonly Piece[]): PlacedGap[] =>
  pieces.flatMap(({ place, block }) => (block[1] - block[0] > LEAST_GAP_CHARS ? { place, gap: block } : []));

/** Shares `chars` out evenly, so that short pieces stay whole. If there are too many for that, the last are hidden. */
export function shared(pieces: readonly Piece[], chars: number): PlacedGap[] {
  let left = chars;
  const firstHidden = pieces.findIndex((piece) => {
    left -= Math.min(lengthOf(piece), LEAST_CHARS);
    return left < 0;
  });
  if (firstHidden < 0) return shortened(pieces, evenShare(pieces, chars));
  return [...shortened(pieces.slice(0, firstHidden), LEAST_CHARS), ...hidden(pieces.slice(firstHidden))];
}

function evenShare(pieces: readonly Piece[], chars: number): number {
  const lengths = pieces.map(lengthOf).sort((a, b) => a - b);
  let left = chars;
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return Infinity;
}

/** Cuts each piece down to `chars`: between lines where it can, and never inside a character. */
export function shortened(pieces: readonly Piece[], chars: number): PlacedGap[] {
  const kept = Math.max(chars, LEAST_CHARS);
  return pieces.flatMap((piece) => {
    if (lengthOf(piece) <= kept + LEAST_GAP_CHARS) return [];
    const [start, end] = piece.body;
    const text = piece.text.slice(start, end);
    const tailChars = piece.keepsEnd ? Math.floor(kept / 2) : 0;
    const opening = head(text, kept - tailChars);
    const lineEnd = opening.lastIndexOf("\n") + 1;
    const tailStart = head(text, text.length - tailChars).length;
    const lineStart = text.indexOf("\n", tailStart);
    const from = lineEnd > opening.length / 2 ? lineEnd : opening.length;
    const to = lineStart >= 0 && lineStart < tailStart + tailChars / 2 ? lineStart : tailStart;
    return { place: piece.place, gap: [start + from, start + to] };
  });
}
