import { isFromWeb } from "@tutti/contract";
import { NOT_BACKED } from "@tutti/shared/protocol";
import { urlsIn } from "@tutti/web/links";
import { normalizePath, type Tree } from "@tutti/workspace";
import { DATA_END } from "../brief/frame.ts";
import type { Entry, Excerpt, Result, SourceKind, Told } from "../loop/journal.ts";
import { seenIn } from "./seen.ts";
import { ALL_LINES, Sighting } from "./sighting.ts";
import { parseSource } from "./sources.ts";

/** Why a report was withheld repeats its claims, to the end of that frame. */
const FAILED_CLAIMS = new RegExp(`${NOT_BACKED}.*?(?=${DATA_END}|$)`, "gs");

/** What agents were really shown. Each kind of source has names of its own, so that none can pass for another. */
export class Receipts {
  /** The calls that looked at something, including those that found that a file is not there. */
  readonly calls: Result[] = [];
  readonly workspace: Tree | undefined;
  /** All that was shown, and the URLs that were tried. */
  private readonly texts: string[] = [];
  private readonly seen = new Map<SourceKind, Map<string, Sighting>>();

  constructor(workspace: Tree | undefined, journal: readonly Entry[]) {
    this.workspace = workspace;
    this.add(seenIn(journal));
  }

  /** What a worker was told came from the lead, so it is no evidence for the lead. */
  addTeammate(journal: readonly Entry[]): void {
    this.add(seenIn(journal).filter(({ kind }) => kind === "result"));
  }

  of(kind: SourceKind): ReadonlyMap<string, Sighting> {
    return this.seen.get(kind) ?? new Map();
  }

  /** The seen files that a name may mean: itself or, if there is no such file, each path that ends with it. */
  filesCalled(name: string): [path: string, Sighting][] {
    const path = this.of("file").has(name) ? name : normalizePath(name.replace(/^\/+/, ""));
    if (!path) return [];
    const exact = this.of("file").get(path);
    if (exact || this.workspace?.has(path)) return exact ? [[path, exact]] : [];
    return [...this.of("file")].filter(([source]) => source.endsWith(`/${path}`));
  }

  /** As `cat` or a stack trace does. A name in a listing is not content. */
  commandShowed(path: string): boolean {
    return [...this.of("command")].some(
      ([command, output]) =>
        (command.includes(path) && !/^(ls|stat|wc|test|echo)\b/.test(command)) ||
        output.mentions(`${path}:`) ||
        output.mentions(`${path}", line`),
    );
  }

  sawInside(folder: string): boolean {
    const prefix = `${folder.replace(/^\.\/|\/$/g, "")}/`;
    const listed = ({ tool, data }: Result): boolean => tool === "list_files" && `\n${data}`.includes(`\n${prefix}`);
    return [...this.of("file").keys()].some((path) => path.startsWith(prefix)) || this.calls.some(listed);
  }

  usedWeb(): boolean {
    return this.seen.has("page") || this.seen.has("snippet");
  }

  /** An agent's own brief counts here, since this only decides between a challenge and a warning. */
  mentionedUrls(): string[] {
    const sources = [...this.of("page").keys(), ...this.of("snippet").keys()];
    return [...sources, ...this.texts.flatMap((text) => urlsIn(text))];
  }

  private add(entries: (Told | Result)[]): void {
    for (const entry of entries) {
      if (entry.kind === "result") {
        if (entry.outcome === "ok" || entry.outcome === "absent") this.calls.push(entry);
        for (const { path } of entry.edits ?? []) this.sightingOf("file", path).ranges.push(ALL_LINES);
        this.addExcerpts(entry.excerpts, entry.data ?? "");
        this.texts.push(entry.data ?? "", entry.tool === "fetch_url" ? entry.target : "");
      } else {
        this.addExcerpts(entry.excerpts, entry.text);
        if (!entry.isChallenge) this.texts.push(entry.text.replace(FAILED_CLAIMS, ""));
        for (const citation of entry.citations ?? []) this.addVouched(citation);
      }
    }
  }

  private addExcerpts(excerpts: Excerpt[] = [], text: string): void {
    for (const excerpt of excerpts) this.sightingOf(excerpt.of ?? "file", excerpt.source).add(excerpt, text);
  }

  private addVouched(citation: NonNullable<Told["citations"]>[number]): void {
    const { source, quote, backing, context } = citation;
    if (isFromWeb(citation)) {
      const page = this.sightingOf(backing === "snippet only" ? "snippet" : "page", source);
      page.notePage(citation);
      page.vouched.push(citation);
      page.passages.push(context ?? quote ?? "");
      return;
    }
    const { name, ranges } = parseSource(source);
    const sighting = this.workspace?.has(name) ? this.sightingOf("file", name) : this.sightingOf("citation", source);
    sighting.ranges.push(...ranges);
    if (quote) sighting.passages.push(quote);
  }

  private sightingOf(kind: SourceKind, name: string): Sighting {
    const ofKind = this.seen.get(kind) ?? new Map<string, Sighting>();
    const sighting = ofKind.get(name) ?? new Sighting();
    this.seen.set(kind, ofKind.set(name, sighting));
    return sighting;
  }
}
