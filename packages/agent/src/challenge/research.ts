import { type Citation, Evidence, isFromWeb, type UnbackedClaim } from "@tutti/contract";
import { clip, type Research } from "@tutti/shared/protocol";
import { looseUrl, urlsIn } from "@tutti/web/links";
import type { Workbench } from "../host/workbench.ts";
import { callsOf, type Entry } from "../loop/journal.ts";
import { isObject, readJson } from "../tools/arguments.ts";
import { asksForResearch, namesPages, withoutCode, withoutCodeBlocks } from "../web/reach.ts";
import { checkPageEvidence, seenAt } from "./pages.ts";
import type { Receipts } from "./receipts.ts";
import { isUnbacked } from "./unbacked.ts";

const MOST_URLS = 200;

export type Links = { unbacked: UnbackedClaim[]; unfetched: string[] };

/**
 * A URL in a text reads as a source. In research, one that nothing showed is challenged. One that was only mentioned, as
 * a link in a page is, may be the very thing that was asked for, so the user is told of it instead. So too outside
 * research, where a link from memory is not worth another model call.
 */
export function checkLinks(text: string, receipts: Receipts, { assignment, charter }: Workbench): Links {
  const links: Links = { unbacked: [], unfetched: [] };
  if (!text.includes("://")) return links;
  const isResearch = assignment.role === "scout" || receipts.usedWeb() || asksForResearch(charter);
  const urls = urlsIn(isResearch ? withoutCodeBlocks(text) : withoutCode(text)).filter(
    (url) => !seenAt(url, receipts).some(({ isSnippet }) => !isSnippet),
  );
  const mentioned = new Set(urls.length > 0 ? receipts.mentionedUrls().map(looseUrl) : []);
  for (const url of urls.slice(0, MOST_URLS)) {
    const isMentioned = mentioned.has(looseUrl(url));
    if (isResearch && !isMentioned) {
      links.unbacked.push({ claim: `The link to ${clip(url, 200)}`, reason: "nobody fetched it, or was shown it" });
    } else if (isResearch || !(isMentioned || new URL(url).hostname === "localhost")) links.unfetched.push(url);
  }
  return links;
}

type Checked = { citations: Citation[]; failed: Citation[]; unfetched: string[] };

/** Nothing for work that had nothing to do with the web. */
export function researchOf(checked: Checked, receipts: Receipts, bench: Workbench): { research?: Research } {
  const { assignment, charter, journal } = bench;
  const { citations, failed, unfetched } = checked;
  const isScout = assignment.role === "scout";
  const wasAsked = isScout || (assignment.role === "lead" && (asksForResearch(charter) || namesPages(charter)));
  if (!wasAsked && failed.length + unfetched.length === 0) return {};
  const searches = journal.flatMap((entry) => (entry.kind === "result" && entry.tool === "web_search" ? entry : []));
  const lastFailure = searches.findLast(({ outcome }) => outcome === "refused");
  const droppedConflicts = isScout ? conflictsDropped(journal, citations, receipts) : [];
  const searchFailure = searches.some(({ outcome }) => outcome === "ok") ? undefined : lastFailure?.remark;
  return { research: { wasAsked, failed, unfetched, droppedConflicts, searchFailure } };
}

/** A new report replaces the last, and neither a challenge nor the lead's follow-up may lose a conflict that way. */
function conflictsDropped(journal: readonly Entry[], citations: Citation[], receipts: Receipts): Citation[] {
  const kept = new Set(citations.flatMap(({ source, conflictsWith }) => (conflictsWith ? source : [])));
  const earlier = journal
    .flatMap((entry) => (entry.kind === "reply" ? callsOf(entry) : []))
    .map(({ input }) => (typeof input === "string" ? readJson(input) : input))
    .flatMap((input) => (isObject(input) && Array.isArray(input.evidence) ? input.evidence : []))
    .flatMap((item) => Evidence.safeParse(isObject(item) ? withoutNulls(item) : item).data ?? [])
    .filter(({ conflictsWith }) => conflictsWith)
    .flatMap((evidence) => checkPageEvidence(evidence, receipts) ?? [])
    .filter((checked): checked is Citation => !isUnbacked(checked) && isFromWeb(checked) && !kept.has(checked.source));
  // A conflict with a source that was never read was itself a made-up claim.
  const wasRead = ({ conflictsWith = "" }: Citation): boolean =>
    urlsIn(conflictsWith).every((url) => seenAt(url, receipts).length > 0);
  return [...new Map(earlier.filter(wasRead).map((citation) => [citation.source, citation])).values()];
}

const withoutNulls = (item: Record<string, unknown>): Record<string, unknown> =>
  Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
