import type { Citation } from "@tutti/contract";
import { type Excerpt, readNumberedLine } from "../loop/journal.ts";
import type { PageReceipt } from "../web/receipt.ts";
import { findQuote, linesOf, type Place, type SeenLine } from "./quotes.ts";
import type { LineRange } from "./sources.ts";

/** The line numbers of a file that has been changed cannot be held against anyone. */
export const ALL_LINES: LineRange = { from: 0, to: Number.POSITIVE_INFINITY };

/** All that was shown of one source. */
export class Sighting {
  /** The lines that were shown, or that a teammate's checked evidence points to. */
  readonly ranges: LineRange[] = [];
  /** Text with no line numbers: a brief, a report, a command's output, a teammate's quote. */
  readonly passages: string[] = [];
  /** For a URL: what is known of it, the URLs that redirected to it, and teammates' checked evidence from it. */
  page: PageReceipt | undefined;
  readonly aliases: string[] = [];
  readonly vouched: Partial<Citation>[] = [];
  private readonly blocks: SeenLine[][] = [];

  /** A run that continues another may have fetched the page again. */
  notePage(page: PageReceipt | undefined): void {
    if (!this.page || (page?.fetchedAt ?? "") > (this.page.fetchedAt ?? "")) this.page = page;
  }

  add({ start, end, form, page }: Excerpt, text: string): void {
    this.notePage(page);
    if (page?.alias) this.aliases.push(page.alias);
    const shown = text.slice(start, end);
    if (form === "numbered") {
      const block = shown ? shown.split("\n").map(readNumberedLine) : [];
      this.blocks.push(block);
      for (const { number } of block) this.ranges.push({ from: number, to: number });
    } else if (form === "diff") {
      this.passages.push(sideOf(shown, "+"), sideOf(shown, "-"), shown);
      this.ranges.push(ALL_LINES);
    } else this.passages.push(shown);
  }

  /** Where the quote is. Each excerpt is tried on its own first, since an edit changes what a number stands for. */
  find(quote: string): Place[] {
    for (const lines of this.texts()) {
      const places = findQuote(quote, lines);
      if (places.length > 0) return places;
    }
    return [];
  }

  mentions(text: string): boolean {
    return this.passages.some((passage) => passage.includes(text));
  }

  private *texts(): Iterable<SeenLine[]> {
    yield* this.blocks.toReversed();
    for (const passage of this.passages) yield linesOf(passage);
    if (this.blocks.length < 2) return;
    // A quote may run on from one page into the next.
    const latest = new Map(this.blocks.flat().map((line) => [line.number ?? 0, line]));
    yield [...latest].sort(([a], [b]) => a - b).map(([, line]) => line);
  }
}

const sideOf = (diff: string, mark: "+" | "-"): string =>
  diff
    .split("\n")
    .flatMap((line) => (line[0] === mark || line[0] === " " ? line.slice(1) : []))
    .join("\n");
