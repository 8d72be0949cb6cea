/** A line that an agent was shown. Lines from a brief have no number. */
export type SeenLine = { text: string; number?: number };

export type Place = { from?: number; to?: number };

export const linesOf = (text: string): SeenLine[] => text.split("\n").map((line) => ({ text: line }));

const LINE_MARKUP = /^\s*(?:\/\/+|\/\*+|\*+\/?|#+|--|>+|[-+](?=\s))|\*\*|\*\//g;
/** Numbers keep their sign and point, and operators count: `a < 4.1` is not `a > 41`. Other punctuation does not. */
const TOKEN =
  /(?<![\p{L}\p{N})\]])-(?=[\p{L}\d(])|-(?=[=>])|(?<= )-(?= )|--(?=[;)])|\d+(?:[.,]\d+)*|[\p{L}\p{M}]+|[<>=+*/%&|^~]|!(?=[\p{L}=(!])|\p{So}/gu;
const ELLIPSIS = /\[?(?:\.{3,}|…)\]?/;

const tokensOf = (line: string): string[] =>
  line
    .normalize("NFKC")
    .replace(/\\[nrt]/g, " ")
    .replace(/—|(?<!\d)–/g, " - ")
    .toLowerCase()
    .match(TOKEN) ?? [];
const withoutMarkup = (line: string): string[] => tokensOf(line.replace(LINE_MARKUP, " "));

/**
 * Each place where a quote is in the lines, as the numbers of its first and last line.
 * Spacing, case and punctuation are folded, and an ellipsis skips any stretch.
 */
export function findQuote(quote: string, lines: readonly SeenLine[]): Place[] {
  const wanted = quote.trim();
  const exact = lines.filter(({ text }) => includesWhole(text, wanted));
  if (exact.length > 0) return exact.map(({ number }) => ({ from: number, to: number }));

  // A model may copy the line numbers too, or write a line break as its escape.
  const readings = new Set([wanted, wanted.replace(/^\s*\d+(\t|: )/gm, ""), wanted.replace(/\\[nt]/g, "\n")]);
  for (const fold of [withoutMarkup, tokensOf]) {
    const text = new FoldedText(lines, fold);
    for (const reading of readings) {
      const pieces = reading.split(ELLIPSIS).map((piece) => piece.split("\n").flatMap(fold).join(" "));
      const places = text.find(pieces.filter(Boolean), endingOf(reading));
      if (places.length > 0) return places;
    }
  }
  return [];
}

/** Punctuation is folded, but `f(a);` is not in `f(a + 1);`: where a quote closes after a word, so must its line. */
function endingOf(quote: string): RegExp | undefined {
  const word = /(\w+)["'`]*[)\];]+$/.exec(quote.slice(-200))?.[1];
  return word ? new RegExp(`${word}[\\s"'\`.,]*([)\\]};]|$)`, "i") : undefined;
}

/** "is 4" is not in "is 41", nor "safe" in "unsafe". */
function includesWhole(text: string, part: string): boolean {
  const at = text.indexOf(part);
  const joins = (left = "", right = ""): boolean => /^[\w.,-]$/.test(left) && /^[\w.,]$/.test(right);
  return at >= 0 && !joins(text[at - 1], part[0]) && !joins(part.at(-1), text[at + part.length]);
}

const MOST_PLACES = 50;
/** In these scripts a word has no spaces around it. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;
const spaced = (text: string): string => text.replace(UNSPACED, " $& ").replace(/ +/g, " ").trim();

class FoldedText {
  private readonly starts: { offset: number; number?: number; line: string }[] = [];
  private readonly text: string;

  constructor(lines: readonly SeenLine[], fold: (line: string) => string[]) {
    let text = " ";
    let previous: number | undefined;
    for (const { text: line, number } of lines) {
      // Lines that are not neighbours in the source do not run on into each other.
      if (number !== undefined && previous !== undefined && number !== previous + 1) text += "\n ";
      previous = number;
      const folded = spaced(fold(line).join(" "));
      this.starts.push({ offset: text.length, number, line });
      if (folded) text += `${folded} `;
    }
    this.text = text;
  }

  /** Each place where the pieces follow one another. */
  find(pieces: string[], ending?: RegExp): Place[] {
    const [first, ...rest] = pieces.map((piece) => ` ${spaced(piece)} `);
    const places: Place[] = [];
    if (!first) return places;
    for (let start = this.text.indexOf(first); start >= 0; start = this.text.indexOf(first, start + 1)) {
      let end = start + first.length - 1;
      for (const piece of rest) {
        const at = this.text.indexOf(piece, end);
        if (at < 0) return places;
        end = at + piece.length - 1;
      }
      const last = this.lineAt(end - 1);
      if (ending && !ending.test(last?.line ?? "")) continue;
      if (places.push({ from: this.lineAt(start + 1)?.number, to: last?.number }) === MOST_PLACES) break;
    }
    return places;
  }

  private lineAt(offset: number): { number?: number; line: string } | undefined {
    return this.starts.findLast((start) => start.offset <= offset);
  }
}
