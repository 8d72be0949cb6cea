import type { StoredPage } from "@tutti/contract";
import { head, plural } from "@tutti/shared/protocol";
import { withoutLinks } from "@tutti/web/links";
import { type Output, type Refusal, refusal } from "../tools/tool.ts";
import type { PageReceipt } from "./receipt.ts";

const PAGE_CHARS = 12_000;
const OPENING_CHARS = 300;
const MOST_LISTED = 30;

type Wanted = { url: string; number: number; find?: string; composed: boolean; asOf?: string };

export function showPage(
  page: StoredPage,
  { url: asked, number: from, find, composed, asOf }: Wanted,
): Output | Refusal {
  const { url, text, cut, ...facts } = page;
  const parts = partsOf(text);
  const holding = find ? pagesWith(find, parts) : [];
  const number = holding.find((each) => each >= from) ?? from;
  // A phrase that is nowhere is a finding too, and the page's opening is enough to show what was searched.
  const isMiss = Boolean(find) && holding.length === 0;
  const part = isMiss ? head(text, OPENING_CHARS) : parts[number - 1];
  if (part === undefined) return refusal(asked, `It has only ${plural(parts.length, "page")}.`);
  // The URL is outside the excerpt, or an agent could put its quote in a query.
  const opening = url === asked ? "" : `Redirected to ${url}\n`;
  const data = `${opening}${number === 1 && facts.title ? `Title: ${facts.title}\n\n` : ""}${part}`;
  const receipt: PageReceipt = { ...facts, ...(url !== asked && { alias: asked }), ...(composed && { composed }) };
  const onward = number < parts.length ? `Go on with page ${number + 1}.` : cut && "The rest was too long to keep.";
  const listed = `${holding.slice(0, MOST_LISTED).join(", ")}${holding.length > MOST_LISTED ? " and more" : ""}`;
  const found =
    find && `Pages with what you asked to find: ${listed || "none"}.${isMiss ? " Only its opening is shown." : ""}`;
  return {
    kind: "output",
    target: asked,
    data,
    excerpts: [{ source: url, of: "page", start: opening.length, end: data.length, page: receipt }],
    remark: [`Page ${isMiss ? 1 : number} of ${parts.length}.`, found || onward, describeDates(page, asOf)]
      .filter(Boolean)
      .join(" "),
  };
}

function pagesWith(phrase: string, parts: string[]): number[] {
  const folded = (text: string): string => text.toLowerCase().replace(/\s+/g, " ");
  return parts.flatMap((part, place) => (folded(withoutLinks(part)).includes(folded(phrase)) ? place + 1 : []));
}

function describeDates({ fetchedAt, published, updated }: StoredPage, asOf: string | undefined): string {
  const dates = [
    published ? `Published ${published}` : "Undated",
    updated && `updated ${updated}`,
    `fetched ${fetchedAt}`,
  ];
  const mayBeLater = asOf && (!published || (updated ?? "") > asOf);
  return `${dates.filter(Boolean).join(", ")}.${mayBeLater ? ` It may hold things from after ${asOf}: use none of those.` : ""}`;
}

/** Cut after a paragraph if one ends in the second half of a page, else after a line or a word. */
function partsOf(text: string): string[] {
  const parts: string[] = [];
  for (let start = 0; start < text.length; ) {
    let part = head(text.slice(start, start + PAGE_CHARS + 1), PAGE_CHARS);
    if (start + part.length < text.length) {
      const end = ["\n\n", "\n", " "].map((gap) => part.lastIndexOf(gap)).find((at) => at > PAGE_CHARS / 2);
      if (end) part = part.slice(0, end + 1);
    }
    parts.push(part);
    start += part.length;
  }
  return parts;
}
