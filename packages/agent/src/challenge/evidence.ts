import type { Citation, Evidence, UnbackedClaim } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import type { Workspace } from "@tutti/workspace";
import { BRIEF, TASK } from "../brief/names.ts";
import { findQuote, type SeenLine } from "./quotes.ts";
import type { Receipts } from "./receipts.ts";
import { formatSource, overlaps, parseSource, type SourceRef } from "./sources.ts";

/** `serviceChecks` are the commands that the service will run itself on the final tree. */
export type Ground = { receipts: Receipts; workspace: Workspace | undefined; serviceChecks: string[] };

export const isUnbacked = (checked: Citation | UnbackedClaim): checked is UnbackedClaim => "reason" in checked;

/** Holds one piece of evidence against what the agent was shown. */
export async function checkEvidence(evidence: Evidence, ground: Ground): Promise<Citation | UnbackedClaim> {
  const { receipts, workspace } = ground;
  const quote = evidence.quote?.trim() || undefined;
  const backed = (source: string): Citation => ({
    ...evidence,
    source,
    quote,
    backing: quote ? "quote found" : "source seen",
  });
  const unbacked = (reason: string): UnbackedClaim => ({ claim: clip(evidence.claim, 300), reason });

  const whole = evidence.source.trim();
  const isPlainName = workspace?.has(whole) || receipts.resolve(whole, () => true).length > 0;
  const ref = isPlainName ? { name: whole, ranges: [] } : parseSource(whole);
  const sources = receipts.resolve(ALIASES.test(ref.name) ? TASK : ref.name, (path) => workspace?.has(path) === true);
  for (const source of sources) {
    const located = quote ? locateQuote(quote, source, ref, receipts) : locateLines(source, ref, receipts);
    if (located) return backed(located);
  }
  if (namesToolCall(whole, quote, receipts)) return backed(whole);
  if (sources.length === 0 && !quote && receipts.sawInside(ref.name)) return backed(whole);
  if (quote && (await wasShownElsewhere(quote, ref, ground))) return backed(whole);
  if (!quote && sources.length === 0 && workspace?.has(ref.name) && receipts.commandShowed(ref.name))
    return backed(whole);

  const name = clip(ref.name, 200);
  if (sources.length === 0) return unbacked(`the content of ${name} was never shown`);
  if (quote) return unbacked(`the quote ${JSON.stringify(clip(quote, 200))} is not in what was shown of ${name}`);
  return unbacked(`the lines ${clip(whole, 200)} were never shown`);
}

const ALIASES = /^(the )?(user'?s? )?(task|request)$/i;

/** A true quote with a wrong line number is not worth a challenge. The number is put right. */
function locateQuote(quote: string, source: string, { ranges }: SourceRef, receipts: Receipts): string | undefined {
  for (const lines of receipts.texts(source)) {
    const places = findQuote(quote, lines);
    if (places.length === 0) continue;
    const found = places.flatMap(({ from, to }) => (from && to ? [{ from, to }] : []));
    const cited = found.length === 0 || found.some((place) => ranges.some((range) => overlaps(place, range)));
    return formatSource(source, cited || ranges.length === 0 ? ranges : found.slice(0, 1));
  }
  return undefined;
}

function locateLines(source: string, { ranges }: SourceRef, receipts: Receipts): string | undefined {
  const seen = receipts.seenRanges(source);
  const wasShown = !seen || ranges.every((range) => seen.some((lines) => overlaps(lines, range)));
  return wasShown ? formatSource(source, ranges) : undefined;
}

/** "search retry" is backed by a search for `retry`. It is how an agent cites that something is absent. */
export function namesToolCall(source: string, quote: string | undefined, { calls }: Receipts): boolean {
  const [, tool, rest = ""] = /^`?(search|list_files|read_file)(?![\w./-])(.*)$/s.exec(source) ?? [];
  const bare = (text: string): string => text.replace(/[\\"'`]/g, "");
  return calls.some((call) => {
    const targetFits = bare(rest).includes(bare(call.target)) || call.target === "." || !/\w/.test(rest);
    if (call.tool !== tool || !targetFits) return false;
    return !quote || findQuote(quote, linesOf(`${call.data ?? ""}\n${call.remark}`)).length > 0;
  });
}

/** The task, the lead or a command may pass a source's words on. Where the source is a file, they must really be in it. */
async function wasShownElsewhere(
  quote: string,
  { name }: SourceRef,
  { receipts, workspace }: Ground,
): Promise<boolean> {
  const holdsQuote = (sources: string[]): boolean =>
    sources.flatMap((source) => receipts.texts(source)).some((lines) => findQuote(quote, lines).length > 0);
  const file = await workspace?.readText(name);
  if (file) {
    const wasShown = receipts.wrote(name) || holdsQuote([TASK, BRIEF, ...receipts.commands]);
    return wasShown && file.kind === "text" && findQuote(quote, linesOf(file.text)).length > 0;
  }
  const isNamed = [TASK, BRIEF]
    .flatMap((source) => receipts.texts(source).flat())
    .some(({ text }) => text.includes(name));
  return (name === BRIEF || isNamed) && holdsQuote([TASK, BRIEF]);
}

const linesOf = (text: string): SeenLine[] => text.split("\n").map((line) => ({ text: line }));
