import { normalizePath } from "@tutti/workspace";
import { type Entry, type Excerpt, type Result, readNumberedLine } from "../loop/journal.ts";
import type { SeenLine } from "./quotes.ts";
import { type LineRange, parseSource } from "./sources.ts";

type Sighting = {
  numbered: Map<number, Set<string>>;
  /** Each numbered excerpt on its own too, since an edit changes what a number stands for. */
  blocks: SeenLine[][];
  /** Text with no line numbers: a brief, a report, a teammate's quote. */
  passages: string[];
  /** Lines that a teammate's checked evidence points to. */
  vouched: LineRange[];
};

/** The line numbers of a file that has been changed cannot be held against anyone. */
const ALL_LINES = { from: 0, to: Number.POSITIVE_INFINITY };

/** What agents were really shown, by source. */
export class Receipts {
  readonly calls: Result[] = [];
  /** The commands whose output was shown, whoever ran them. */
  readonly commands: string[] = [];
  private readonly sightings = new Map<string, Sighting>();

  add(journal: readonly Entry[]): this {
    // What came after the last reply had not been seen when the agent spoke.
    const seen = journal.slice(0, journal.findLastIndex(({ kind }) => kind === "reply") + 1);
    for (const entry of seen) {
      if (entry.kind === "result") {
        if (entry.outcome === "ok") this.calls.push(entry);
        if (entry.ran) this.commands.push(entry.ran.command.trim());
        for (const { path } of entry.edits ?? []) this.sightingOf(path).vouched.push(ALL_LINES);
        for (const excerpt of entry.excerpts ?? []) this.addExcerpt(excerpt, entry.data ?? "");
      } else if (entry.kind === "told") {
        for (const excerpt of entry.excerpts ?? []) this.addExcerpt(excerpt, entry.text);
        this.commands.push(...(entry.commands ?? []));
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
    const command = name.replace(/^(run_command\W*|\$ )/, "");
    const runs = exists(name) || !command.includes(" ") ? [] : this.commands.filter((ran) => ran.includes(command));
    if (runs.length > 0) return runs;
    const path = normalizePath(name.replace(/^\/+/, ""));
    if (!path) return [];
    if (this.sightings.has(path)) return [path];
    return exists(path) ? [] : [...this.sightings.keys()].filter((source) => source.endsWith(`/${path}`));
  }

  wrote(path: string): boolean {
    return this.calls.some(({ edits }) => edits?.some((edit) => edit.path === path));
  }

  /** As `cat` or a stack trace does. A name in a listing is not content. */
  commandShowed(path: string): boolean {
    const hasLineOf = (command: string): boolean =>
      this.sightingOf(command).passages.some((text) => text.includes(`${path}:`) || text.includes(`${path}", line`));
    return this.commands.some(
      (command) => (command.includes(path) && !/^(ls|stat|wc|test)\b/.test(command)) || hasLineOf(command),
    );
  }

  sawInside(folder: string): boolean {
    const prefix = `${folder.replace(/^\.\/|\/$/g, "")}/`;
    const listed = ({ tool, data }: Result): boolean => tool === "list_files" && `\n${data}`.includes(`\n${prefix}`);
    return [...this.sightings.keys()].some((source) => source.startsWith(prefix)) || this.calls.some(listed);
  }

  /** The texts of a source, each as its lines. */
  texts(source: string): SeenLine[][] {
    const { numbered, blocks, passages } = this.sightingOf(source);
    const lines = [...numbered]
      .sort(([a], [b]) => a - b)
      .map(([number, texts]) => ({ number, text: [...texts].join(" ") }));
    return [
      ...blocks.toReversed(),
      ...(blocks.length > 1 ? [lines] : []),
      ...passages.map((passage) => passage.split("\n").map((text) => ({ text }))),
    ];
  }

  /** Undefined when the source was seen, but with no line numbers to go by. */
  seenRanges(source: string): LineRange[] | undefined {
    const { numbered, vouched } = this.sightingOf(source);
    const ranges = [...[...numbered.keys()].map((number) => ({ from: number, to: number })), ...vouched];
    return ranges.length > 0 ? ranges : undefined;
  }

  private addExcerpt({ source, start, end, numbered, diff }: Excerpt, text: string): void {
    const sighting = this.sightingOf(source);
    const shown = text.slice(start, end);
    if (diff) {
      sighting.passages.push(sideOf(shown, "+"), sideOf(shown, "-"));
      sighting.vouched.push(ALL_LINES);
    }
    if (!numbered) sighting.passages.push(shown);
    const block = numbered && shown ? shown.split("\n").map(readNumberedLine) : [];
    if (block.length > 0) sighting.blocks.push(block);
    for (const line of block) {
      // A search shows only a part of a long line, so one line may have been seen in several ways.
      const texts = [...(sighting.numbered.get(line.number) ?? [])];
      if (texts.some((known) => known.includes(line.text))) continue;
      sighting.numbered.set(line.number, new Set([...texts.filter((known) => !line.text.includes(known)), line.text]));
    }
  }

  private sightingOf(source: string): Sighting {
    const sighting = this.sightings.get(source) ?? { numbered: new Map(), blocks: [], passages: [], vouched: [] };
    this.sightings.set(source, sighting);
    return sighting;
  }
}

const sideOf = (diff: string, mark: "+" | "-"): string =>
  diff
    .split("\n")
    .flatMap((line) => (line[0] === mark || line[0] === " " ? line.slice(1) : []))
    .join("\n");
