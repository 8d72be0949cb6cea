import type { Check, Citation, Receipt } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import { withoutLinks } from "@tutti/web/links";
import { findQuote, type SeenLine } from "../challenge/quotes.ts";
import { showsText, textShown } from "../challenge/seen.ts";
import {
  BEFORE_THE_CHANGE,
  type LineRange,
  nameOfCall,
  nameOfReport,
  overlaps,
  parseSource,
  splitSources,
} from "../challenge/sources.ts";
import { asShown, type Entry, type Excerpt, type Result, readNumberedLine, type Told } from "../loop/journal.ts";

// The challenge has already ruled on each claim. This only finds the step that a reader should be shown for it.

const LINES_AROUND = 2;
const MOST_LINES = 14;
const LINE_CHARS = 600;

/** `isExact`: the step holds the quote or the cited lines, and not just some of the same source. */
export type Trace = { receipt: Receipt; isExact: boolean };

type Shown = { step: number; entry: Result | Told; source: string; text: string; isNumbered: boolean };

/** What one agent was shown, by the name of each source. */
export class Trail {
  private readonly agent: string;
  private readonly bySource = new Map<string, Shown[]>();
  private readonly commands: Shown[] = [];

  constructor(agent: string, journal: readonly Entry[]) {
    this.agent = agent;
    for (const [step, entry] of asShown(journal).entries()) {
      if (showsText(entry)) this.add(step, entry);
    }
  }

  /** `among`: its own tool calls, or what it was told. */
  trace({ source, quote }: Citation, among: "result" | "told"): Trace | undefined {
    const { name, ranges } = this.cited(source);
    const named = this.bySource.get(name) ?? [];
    // A command may show a file, as `cat` and a stack trace do.
    const passedOn = this.commands.filter((shown) => shown.source.includes(name) || shown.text.includes(name));
    let near: Trace | undefined;
    for (const shown of [...named.toReversed(), ...passedOn].filter(({ entry }) => entry.kind === among)) {
      const lines = linesOf(shown);
      const places = quote ? placesOf(quote, lines) : shown.isNumbered ? ranges : [];
      const seen = { from: lines[0]?.number ?? 0, to: lines.at(-1)?.number ?? 0 };
      const cited = places.filter((place) => overlaps(place, seen));
      const place = cited.find((found) => ranges.some((range) => overlaps(found, range))) ?? cited[0];
      const isExact = place !== undefined || (!quote && places.length === 0 && named.includes(shown));
      if (isExact) return { receipt: this.receiptOf(shown, place), isExact };
      if (!quote || named.includes(shown)) near ??= { receipt: this.receiptOf(shown), isExact };
    }
    return near;
  }

  /** The last run of a command, if it ended as the agent says. */
  traceCheck({ command, passed }: Check): Receipt | undefined {
    const last = this.commands.findLast(({ source }) => source.includes(command.trim()));
    if (last?.entry.kind !== "result" || last.entry.ran?.passed !== passed) return undefined;
    const end = linesOf(last).length;
    return this.receiptOf(last, undefined, end - MOST_LINES);
  }

  private cited(source: string): { name: string; ranges: LineRange[] } {
    const plain = source.endsWith(BEFORE_THE_CHANGE) ? source.slice(0, -BEFORE_THE_CHANGE.length) : source;
    const readings = [source, plain, ...splitSources(plain)].flatMap((text) => [
      { name: text, ranges: [] },
      parseSource(text),
    ]);
    return readings.find(({ name }) => this.bySource.has(name)) ?? parseSource(plain);
  }

  private add(step: number, entry: Result | Told): void {
    const whole = textShown(entry);
    const file = (source: string, text: string, excerpt?: Excerpt): void => {
      const shown = { step, entry, source, text, isNumbered: excerpt?.form === "numbered" };
      const known = this.bySource.get(source) ?? [];
      this.bySource.set(source, known);
      known.push(shown);
      if (excerpt?.of === "command") this.commands.push(shown);
    };
    for (const excerpt of entry.excerpts ?? []) {
      const name = excerpt.of === "report" ? nameOfReport(excerpt.source) : excerpt.source;
      file(name, whole.slice(excerpt.start, excerpt.end), excerpt);
    }
    if (entry.kind === "told" || (entry.outcome !== "ok" && entry.outcome !== "absent")) return;
    // The call itself is cited for something that is absent.
    file(nameOfCall(entry), whole || (entry.remark ?? ""));
    for (const { path } of entry.edits ?? []) if (!this.bySource.has(path)) file(path, "");
  }

  private receiptOf(shown: Shown, place?: LineRange, first = 0): Receipt {
    const { step, entry, source, isNumbered } = shown;
    const all = linesOf(shown);
    const isCited = ({ number }: Required<SeenLine>): boolean =>
      place !== undefined && overlaps(place, { from: number, to: number });
    const start = Math.max(0, place ? all.findIndex(isCited) - LINES_AROUND : first);
    const end = Math.min(start + MOST_LINES, place ? all.findLastIndex(isCited) + 1 + LINES_AROUND : all.length);
    const lines = all.slice(start, end).map((line) => ({
      number: isNumbered ? line.number : undefined,
      text: clip(line.text, LINE_CHARS),
      cited: isCited(line),
    }));
    if (entry.kind === "result" && entry.ran)
      lines.push({ number: undefined, text: entry.remark ?? "", cited: !place });
    const call = entry.kind === "result" ? { tool: entry.tool, target: entry.target } : { target: source };
    return { agent: this.agent, step, ...call, lines };
  }
}

const linesOf = ({ text, isNumbered }: Shown): Required<SeenLine>[] =>
  (text ? text.split("\n") : []).map((line, place) =>
    isNumbered ? readNumberedLine(line) : { text: line, number: place + 1 },
  );

function placesOf(quote: string, lines: SeenLine[]): LineRange[] {
  let places = findQuote(quote, lines);
  // A quote from a page may have only the words of its links.
  if (places.length === 0 && lines.some(({ text }) => text.includes("](")))
    places = findQuote(
      withoutLinks(quote),
      lines.map((line) => ({ ...line, text: withoutLinks(line.text) })),
    );
  return places.flatMap(({ from, to }) => (from && to ? { from, to } : []));
}
