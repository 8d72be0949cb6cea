import { normalizePath } from "@tutti/workspace";
import { type Entry, type Excerpt, type Result, readNumberedLine } from "../loop/journal.ts";
import type { SeenLine } from "./quotes.ts";
import { type LineRange, parseSource } from "./sources.ts";

type Sighting = {
  numbered: Map<number, Set<string>>;
  /** Text with no line numbers: a brief, a report, a teammate's quote. */
  passages: string[];
  /** Lines that a teammate's checked evidence points to. */
  vouched: LineRange[];
};

/** What agents were really shown, by source. */
export class Receipts {
  readonly calls: Result[] = [];
  private readonly sightings = new Map<string, Sighting>();

  add(journal: readonly Entry[]): this {
    // What came after the last reply had not been seen when the agent spoke.
    const seen = journal.slice(0, journal.findLastIndex(({ kind }) => kind === "reply") + 1);
    for (const entry of seen) {
      if (entry.kind === "result" && entry.outcome === "ok") {
        this.calls.push(entry);
        for (const excerpt of entry.excerpts ?? []) this.addExcerpt(excerpt, entry.data ?? "");
      } else if (entry.kind === "told") {
        for (const excerpt of entry.excerpts ?? []) this.addExcerpt(excerpt, entry.text);
        for (const { source, quote } of entry.citations ?? []) {
          const { name, ranges } = parseSource(source);
          this.sightingOf(name).vouched.push(...ranges);
          if (quote) this.sightingOf(name).passages.push(quote);
        }
      }
    }
    return this;
  }

  /** The seen sources that a name may mean: itself, or else each path that ends with it. */
  resolve(name: string, exists: (path: string) => boolean): string[] {
    if (this.sightings.has(name)) return [name];
    const path = normalizePath(name.replace(/^\/+/, ""));
    if (!path) return [];
    if (this.sightings.has(path)) return [path];
    return exists(path) ? [] : [...this.sightings.keys()].filter((source) => source.endsWith(`/${path}`));
  }

  sawInside(folder: string): boolean {
    const prefix = `${folder.replace(/^\.\/|\/$/g, "")}/`;
    const listed = ({ tool, data }: Result): boolean => tool === "list_files" && `\n${data}`.includes(`\n${prefix}`);
    return [...this.sightings.keys()].some((source) => source.startsWith(prefix)) || this.calls.some(listed);
  }

  /** The texts of a source, each as its lines. */
  texts(source: string): SeenLine[][] {
    const { numbered, passages } = this.sightingOf(source);
    const lines = [...numbered]
      .sort(([a], [b]) => a - b)
      .map(([number, texts]) => ({ number, text: [...texts].join(" ") }));
    return [lines, ...passages.map((passage) => passage.split("\n").map((text) => ({ text })))];
  }

  /** Undefined when the source was seen, but with no line numbers to go by. */
  seenRanges(source: string): LineRange[] | undefined {
    const { numbered, vouched } = this.sightingOf(source);
    const ranges = [...[...numbered.keys()].map((number) => ({ from: number, to: number })), ...vouched];
    return ranges.length > 0 ? ranges : undefined;
  }

  private addExcerpt({ source, start, end, numbered }: Excerpt, text: string): void {
    const sighting = this.sightingOf(source);
    if (!numbered) sighting.passages.push(text.slice(start, end));
    for (const line of numbered && end > start ? text.slice(start, end).split("\n").map(readNumberedLine) : []) {
      // A search shows only a part of a long line, so one line may have been seen in several ways.
      const texts = [...(sighting.numbered.get(line.number) ?? [])];
      if (texts.some((known) => known.includes(line.text))) continue;
      sighting.numbered.set(line.number, new Set([...texts.filter((known) => !line.text.includes(known)), line.text]));
    }
  }

  private sightingOf(source: string): Sighting {
    const sighting = this.sightings.get(source) ?? { numbered: new Map(), passages: [], vouched: [] };
    this.sightings.set(source, sighting);
    return sighting;
  }
}
