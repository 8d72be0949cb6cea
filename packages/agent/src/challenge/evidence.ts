import type { Citation, Evidence, UnbackedClaim } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import { urlsIn } from "@tutti/web/links";
import { BRIEF, TASK } from "../brief/names.ts";
import type { Result } from "../loop/journal.ts";
import { checkPageEvidence } from "./pages.ts";
import { findQuote, linesOf } from "./quotes.ts";
import type { Receipts } from "./receipts.ts";
import type { Sighting } from "./sighting.ts";
import {
  BEFORE_THE_CHANGE,
  formatSource,
  type LineRange,
  nameOfCall,
  nameOfReport,
  overlaps,
  parseSource,
  type SourceRef,
  splitSources,
} from "./sources.ts";
import { neverShown, quoteNotShown, unbacked } from "./unbacked.ts";

type Cited = SourceRef & { whole: string; quote: string | undefined };

/** Holds one piece of evidence against what the agent was shown. A backed one gets the true name of its source. */
export async function checkEvidence(evidence: Evidence, receipts: Receipts): Promise<Citation | UnbackedClaim> {
  const quote = evidence.quote?.trim() || undefined;
  const whole = evidence.source.trim();
  const ofPage = checkPageEvidence({ ...evidence, source: whole, quote }, receipts);
  if (ofPage) return ofPage;
  const source =
    (await backing(whole, quote, receipts)) ?? (await backingOfSeveral(splitSources(whole), quote, receipts));
  if (source?.startsWith("web_search ")) return { ...evidence, source, quote, backing: "snippet only" };
  if (source) return { ...evidence, source, quote, backing: quote ? "quote found" : "source seen" };
  return unbacked(evidence, await whyUnbacked(whole, quote, receipts));
}

async function whyUnbacked(whole: string, quote: string | undefined, receipts: Receipts): Promise<string> {
  if (/^\W*http/i.test(whole) && urlsIn(whole).length > 0) return `${clip(whole, 200)} was never fetched`;
  const name = clip(parseSource(whole).name, 200);
  const wasSeen = receipts.filesCalled(name).length > 0 || (await backing(whole, undefined, receipts));
  if (!wasSeen) return neverShown(name);
  return quote ? quoteNotShown(quote, name) : `the lines ${clip(whole, 200)} were never shown`;
}

/** The true name of the source, if what was shown of it bears the citation out. */
async function backing(whole: string, quote: string | undefined, receipts: Receipts): Promise<string | undefined> {
  const { workspace } = receipts;
  const cited = { ...(workspace?.has(whole) ? { name: whole, ranges: [] } : parseSource(whole)), whole, quote };
  const inFile = inSeenFile(cited, receipts);
  if (inFile) return (await isGone(inFile, quote, receipts)) ? `${inFile}${BEFORE_THE_CHANGE}` : inFile;
  if (workspace?.has(cited.name)) return inFileShownElsewhere(cited, receipts);
  return inToolCall(cited, receipts) ?? inOtherText(cited, receipts);
}

/** A reader who opens a changed file must not be told that words are there which no longer are. */
async function isGone(source: string, quote: string | undefined, receipts: Receipts): Promise<boolean> {
  const { name } = parseSource(source);
  return (
    quote !== undefined &&
    receipts.workspace?.edits.some(({ path }) => path === name) === true &&
    !(await fileHolds(name, quote, receipts))
  );
}

async function fileHolds(path: string, quote: string, { workspace }: Receipts): Promise<boolean> {
  const file = await workspace?.readText(path);
  return file?.kind === "text" && findQuote(quote, linesOf(file.text)).length > 0;
}

/** Each must have been seen, and one must hold the quote. */
async function backingOfSeveral(
  sources: string[],
  quote: string | undefined,
  receipts: Receipts,
): Promise<string | undefined> {
  if (sources.length < 2) return undefined;
  const seen = await Promise.all(sources.map((source) => backing(source, undefined, receipts)));
  if (seen.includes(undefined)) return undefined;
  return quote
    ? (await Promise.all(sources.map((source) => backing(source, quote, receipts)))).find(Boolean)
    : seen.join(", ");
}

function inSeenFile({ name, ranges, quote }: Cited, receipts: Receipts): string | undefined {
  for (const [path, sighting] of receipts.filesCalled(name)) {
    const shown = ranges.map((range) => partShown(range, sighting)).filter((range) => range !== undefined);
    if (!quote && shown.length === ranges.length) return formatSource(path, shown);
    const places = quote ? sighting.find(quote) : [];
    if (places.length === 0) continue;
    // A true quote with a wrong line number is not worth a challenge. The number is put right.
    const found = places.flatMap(({ from, to }) => (from && to ? [{ from, to }] : []));
    const isRight =
      ranges.length === 0 ||
      found.length === 0 ||
      found.some((place) => ranges.some((range) => overlaps(place, range)));
    return formatSource(path, isRight ? shown : found.slice(0, 1));
  }
  return undefined;
}

/** A range is cut down to the stretch in which lines were really shown. */
function partShown(range: LineRange, { ranges }: Sighting): LineRange | undefined {
  const within = ranges.length === 0 ? [range] : ranges.filter((seen) => overlaps(seen, range));
  if (within.length === 0) return undefined;
  const from = within.reduce((lowest, seen) => Math.min(lowest, seen.from), Number.POSITIVE_INFINITY);
  const to = within.reduce((highest, seen) => Math.max(highest, seen.to), 0);
  return { from: Math.max(range.from, from), to: Math.min(range.to, to) };
}

/** The task, the lead, a report or a command may pass a file's words on, or the agent wrote them. They must really be in it. */
async function inFileShownElsewhere({ name, ranges, quote }: Cited, receipts: Receipts): Promise<string | undefined> {
  if (!quote) return receipts.commandShowed(name) ? formatSource(name, ranges) : undefined;
  const wrote = receipts.calls.some(({ edits }) => edits?.some(({ path }) => path === name));
  const texts = (["words", "command", "report"] as const).flatMap((kind) => [...receipts.of(kind).values()]);
  if (!wrote && !texts.some((text) => text.find(quote).length > 0)) return undefined;
  return (await fileHolds(name, quote, receipts)) ? formatSource(name, ranges) : undefined;
}

/** How an agent cites that something is absent: "search retry in src", a folder, or a file that it did not find. */
function inToolCall({ name, whole, quote }: Cited, receipts: Receipts): string | undefined {
  const call =
    toolCallNamed(whole, receipts) ??
    receipts.calls.find(({ outcome, target }) => outcome === "absent" && target === name);
  if (!call) return !quote && receipts.sawInside(name) ? whole : undefined;
  if (quote && findQuote(quote, linesOf(`${call.data ?? ""}\n${call.remark}`)).length === 0) return undefined;
  return nameOfCall(call);
}

export function toolCallNamed(source: string, { calls }: Receipts): Result | undefined {
  const bare = (text: string): string => text.replace(/[\\"'`]/g, "").trim();
  const [, tool, rest = ""] = /^(search|list_files|read_file|web_search)(?![\w./-])(.*)$/s.exec(bare(source)) ?? [];
  return calls.findLast(({ tool: called, target, within }) => {
    if (called !== tool || !(rest.includes(bare(target)) || target === "." || !/\w/.test(rest))) return false;
    // A search of one folder says nothing about another.
    const claimed = / in (\S+)$/.exec(rest.replace(bare(target), ""))?.[1]?.replace(/^\.\//, "");
    return !claimed || !within || `${claimed}/`.startsWith(`${bare(within).replace(/^\.\/|\/$/g, "")}/`);
  });
}

/** So that a script of several lines can be cited by its first. */
const spaced = (command: string): string => ` ${command.replace(/\s+/g, " ")} `;

const THE_TASK = /^(the )?(user'?s? )?(task|request)$/i;

function inOtherText({ name, whole, quote }: Cited, receipts: Receipts): string | undefined {
  const [task, brief] = [receipts.of("words").get(TASK), receipts.of("words").get(BRIEF)];
  const command = whole.replace(/^(run_command\W*|\$ |`)|`$/g, "");
  const id = name.replace(/^(the )?(report of |package )/i, "");
  const candidates: [label: string, Sighting | undefined | false][] = [
    [whole, receipts.of("citation").get(whole)],
    ...[...receipts.of("command"), ...receipts.of("tool")].map(([ran, output]): [string, Sighting | false] => [
      ran,
      spaced(ran).includes(spaced(command)) && output,
    ]),
    [nameOfReport(id), receipts.of("report").get(id)],
    [TASK, THE_TASK.test(name) && task],
    // The user may paste a page in. A link alone is not content, and nobody saw that the page says so.
    [urlsIn(whole).length > 0 ? TASK : whole, quote !== undefined && task?.mentions(name) && task],
    // The lead's word on what a source says is only the lead's word, and is labelled so.
    [BRIEF, (name === BRIEF || (quote !== undefined && brief?.mentions(name))) && brief],
  ];
  return candidates.find(([, text]) => text && (!quote || text.find(quote).length > 0))?.[0];
}
