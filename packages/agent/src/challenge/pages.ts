import { type Citation, type Evidence, isFromWeb, type UnbackedClaim } from "@tutti/contract";
import { clip, tail } from "@tutti/shared/protocol";
import { canonicalUrl, looseUrl, urlsIn, withoutLinks } from "@tutti/web/links";
import { findQuote } from "./quotes.ts";
import type { Receipts } from "./receipts.ts";
import type { Sighting } from "./sighting.ts";
import { isUnbacked, quoteNotShown, unbacked } from "./unbacked.ts";

type Seen = { url: string; sighting: Sighting; isSnippet: boolean };

/** On each side of a quote, and for the quote itself. */
const CONTEXT_CHARS = { around: 300, within: 1200 };

/** What was shown of a URL: its page first, then its search result. A near spelling counts only if no exact one does. */
export function seenAt(url: string, receipts: Receipts): Seen[] {
  return (["page", "snippet"] as const).flatMap((kind) => {
    const all = [...receipts.of(kind)].map(([url, sighting]) => ({ url, sighting, isSnippet: kind === "snippet" }));
    const named = (spell: (url: string) => string): Seen[] =>
      all.filter((seen) => [seen.url, ...seen.sighting.aliases].some((name) => spell(name) === spell(url)));
    const exact = named(String);
    return exact.length > 0 ? exact : named(looseUrl);
  });
}

/** A model may give a title with the URL, or several URLs, or leave out "https://". */
function urlsOf(source: string, receipts: Receipts): string[] {
  const whole = /^\S+$/.test(source) && !receipts.workspace?.has(source) ? source : "";
  const seen = [canonicalUrl(whole), /^[\w-]+\.\w/.test(whole) && canonicalUrl(`https://${whole}`)].find(
    (url) => url && seenAt(url, receipts).length > 0,
  );
  return seen ? [seen] : urlsIn(source);
}

/** Undefined unless the source is a page, or several, that were all shown. */
export function checkPageEvidence(evidence: Evidence, receipts: Receipts): Citation | UnbackedClaim | undefined {
  if (!receipts.usedWeb()) return undefined;
  const seen = urlsOf(evidence.source, receipts).map((url) => seenAt(url, receipts));
  if (seen.length === 0 || seen.some((sightings) => sightings.length === 0)) return undefined;
  const { quote, claim } = evidence;
  for (const { url, sighting, isSnippet } of seen.flat()) {
    // A quote may run on from one page of a text into the next.
    const shown = [...new Set(sighting.passages)].join("\n");
    // A teammate's evidence keeps its marks and its context when it is passed on.
    const earlier = sighting.vouched.filter((vouched) => vouched.quote === quote);
    const context = quote && (earlier.at(-1)?.context ?? contextOf(quote, shown) ?? contextOf(quote, mended(shown)));
    if (quote ? !context : !bearsOutFigures(evidence, sighting)) continue;
    const { title, fetchedAt, published, updated } = earlier.at(-1) ?? copyQuoted(quote, sighting) ?? {};
    return {
      ...evidence,
      inference: evidence.inference || earlier.find((vouched) => vouched.claim === claim)?.inference || undefined,
      conflictsWith: evidence.conflictsWith ?? earlier.find(({ conflictsWith }) => conflictsWith)?.conflictsWith,
      source: url,
      backing: isSnippet ? "snippet only" : quote ? "quote found" : "source seen",
      ...{ title, fetchedAt, published, updated, context },
    };
  }
  const name = clip(evidence.source, 200);
  const reason = quote
    ? quoteNotShown(quote, name)
    : `it has a figure that is not in what was shown of ${name}. Give a quote`;
  return unbacked(evidence, reason);
}

/** Words that were passed on from an earlier run's copy of a page keep that copy's dates. */
function copyQuoted(quote: string | undefined, { vouched, page }: Sighting): Sighting["page"] | Partial<Citation> {
  const holdsQuote = ({ fetchedAt, context = "" }: Partial<Citation>): boolean =>
    quote !== undefined && fetchedAt !== page?.fetchedAt && contextOf(quote, context) !== undefined;
  return vouched.findLast(holdsQuote) ?? page;
}

/** Evidence that is carried over from an earlier run was gathered under that run's date boundary. */
export function withinBoundary(checked: Citation | UnbackedClaim, asOf: string | undefined): Citation | UnbackedClaim {
  if (!asOf || isUnbacked(checked) || !isFromWeb(checked) || (checked.published ?? "") <= asOf) return checked;
  const reason = `its page was published on ${checked.published}, and this run uses nothing after ${asOf}`;
  return unbacked(checked, reason);
}

const figuresIn = (text: string): string[] => text.replace(/(?<=\d),(?=\d{3})/g, "").match(/\d+(?:\.\d+)?/g) ?? [];

/** Leaving the quote out must not be a way round the challenge. */
function bearsOutFigures({ claim, inference }: Evidence, { passages, vouched, page }: Sighting): boolean {
  const texts = [...passages, ...vouched.map(({ claim }) => claim ?? ""), page?.published ?? ""];
  const shown = new Set(figuresIn(withoutLinks(texts.join("\n"))));
  return inference === true || figuresIn(claim).every((figure) => shown.has(figure));
}

/** A quote may have or lack a link's URL, a table's bars and a footnote's mark. */
const wordsOf = (text: string): string => withoutLinks(text).replace(/\||\^\[[^\]]{1,20}\]|\^(?=\w)/g, " ");

/** A PDF breaks words at the ends of its lines, and a model may mend them or not. */
const mended = (text: string): string => text.replace(/(?<=\p{Ll})-\n(?=\p{Ll})/gu, "");

/** The quote with the text around it, if it is there. */
function contextOf(quote: string, whole: string): string | undefined {
  const citesLink = withoutLinks(quote).includes("://");
  const sentences = (citesLink ? whole : withoutLinks(whole)).split(/(?<=\n|[.!?] |[。！？])/).flatMap(inPieces);
  const lines = sentences.map((sentence, number) => ({ text: citesLink ? sentence : wordsOf(sentence), number }));
  const [place] = findQuote(citesLink ? quote : wordsOf(quote), lines);
  if (!place) return undefined;
  const { from = 0, to = from } = place;
  const { around, within } = CONTEXT_CHARS;
  const before = sentences.slice(0, from).join("");
  // An ellipsis may skip a long way, and then both of its ends matter.
  const span = sentences.slice(from, to + 1).join("");
  const half = Math.max(within / 2, quote.length);
  return [
    before.length > around ? `…${tail(before, around)}` : before,
    span.length > 2 * half ? `${clip(span, half)} [far on] …${tail(span, half)}` : span,
    clip(sentences.slice(to + 1).join(""), around),
  ]
    .join("")
    .trim();
}

/** JSON may be one line with no sentences. */
const inPieces = (sentence: string): string[] =>
  sentence.length <= 600 ? [sentence] : (sentence.match(/[\s\S]{1,600}(?:\s|,(?!\d)|$)|\S+|\s+/gu) ?? []);

/** How a citation of a URL that failed the challenge is listed. */
export function asFailed(evidence: Evidence, receipts: Receipts): Citation[] {
  const urls = urlsOf(evidence.source.trim(), receipts);
  if (urls.length === 0) return [];
  const pages = urls.map((url) => seenAt(url, receipts).find(({ isSnippet }) => !isSnippet));
  if (pages.includes(undefined)) return [{ ...evidence, backing: "not fetched" }];
  const { title, fetchedAt, published, updated } = pages[0]?.sighting.page ?? {};
  return [{ ...evidence, backing: "quote not found", title, fetchedAt, published, updated }];
}
