import { count, filledText, LIMITS, type StoredPage } from "@tutti/contract";
import { head, plural } from "@tutti/shared/protocol";
import { canonicalUrl } from "@tutti/web/links";
import { z } from "zod";
import { directsAnAi } from "../challenge/injection.ts";
import { defineTool, type Output, type Refusal, refusal, type ToolContext } from "../tools/tool.ts";
import { isKnownUrl, isOnTrustedHost } from "./known-urls.ts";
import { storedPage, storePage } from "./pages.ts";
import { holdsPrivateText } from "./reach.ts";
import type { PageReceipt } from "./receipt.ts";

const PAGE_CHARS = 12_000;
/** For each agent, since every page is stored. */
const MOST_URLS = 100;

const UNKNOWN_URL =
  "This run holds private text, so you may fetch only a URL that the user, a search result or a fetched page gave, exactly as it was given.";

export const fetchUrl = defineTool({
  name: "fetch_url",
  description: "Reads a web page, PDF, text or JSON, with its publication date. A long one comes in several pages.",
  input: z.object({ url: filledText(LIMITS.pathChars), page: count.optional() }),
  offers: { url: "", page: "From 1" },
  async run({ url: typed, page: number }, context) {
    const { charter, assignment, journal, workplace } = context;
    const url = canonicalUrl(typed.trim().replace(/^<|>$/g, ""));
    if (!url)
      return refusal(typed, "Give a whole URL that starts with https:// or http://, of at most 2,000 characters.");
    const composed = holdsPrivateText(charter, assignment) && !(await isKnownUrl(url, context));
    if (composed && !isOnTrustedHost(url, context)) return refusal(url, UNKNOWN_URL);

    const fetched = journal.flatMap((entry) =>
      entry.kind === "result" && entry.outcome === "ok" && entry.tool === "fetch_url" ? entry.target : [],
    );
    if (new Set([...fetched, url]).size > MOST_URLS)
      return refusal(url, `You have fetched ${MOST_URLS} URLs, which is the limit.`);

    const page =
      (await storedPage(workplace.backbone.runs, assignment.runId, url)) ?? (await fetchPage(url, composed, context));
    if ("kind" in page) return page;
    if (charter.asOf && page.published && page.published > charter.asOf) {
      return refusal(
        url,
        `It is withheld: it was published on ${page.published}, and this run uses nothing after ${charter.asOf}.`,
      );
    }
    return show(page, { url, number: number || 1, composed, asOf: charter.asOf });
  },
});

async function fetchPage(asked: string, composed: boolean, context: ToolContext): Promise<StoredPage | Refusal> {
  const { download, readInThread, WebError } = await import("@tutti/web");
  const { signal, workplace, assignment } = context;
  const { settings, runs } = workplace.backbone;
  try {
    // A trusted host may have a page that redirects to wherever its query says.
    const mayFollow = (next: string): boolean => !composed || isOnTrustedHost(next, context);
    const downloaded = await download(asked, { allowedHosts: settings.allowedHosts, mayFollow, signal });
    const fetchedAt = timeNow();
    const { hidden = "", ...reading } = await readInThread(downloaded, signal);
    const hidesOrders = directsAnAi(hidden) || undefined;
    return await storePage(runs, assignment.runId, asked, { url: downloaded.url, fetchedAt, ...reading, hidesOrders });
  } catch (error) {
    if (error instanceof WebError) return refusal(asked, error.message);
    throw error;
  }
}

export const timeNow = (): string => new Date().toISOString().replace(/\.\d+/, "");

type Wanted = { url: string; number: number; composed: boolean; asOf?: string };

function show(page: StoredPage, { url: asked, number, composed, asOf }: Wanted): Output | Refusal {
  const { url, text, cut, ...facts } = page;
  const parts = partsOf(text);
  const part = parts[number - 1];
  if (part === undefined) return refusal(asked, `It has only ${plural(parts.length, "page")}.`);
  // The URL is outside the excerpt, or an agent could put its quote in a query.
  const opening = url === asked ? "" : `Redirected to ${url}\n`;
  const data = `${opening}${number === 1 && facts.title ? `Title: ${facts.title}\n\n` : ""}${part}`;
  const receipt: PageReceipt = { ...facts, ...(url !== asked && { alias: asked }), ...(composed && { composed }) };
  const onward = number < parts.length ? `Go on with page ${number + 1}.` : cut && "The rest was too long to keep.";
  return {
    kind: "output",
    target: asked,
    data,
    excerpts: [{ source: url, of: "page", start: opening.length, end: data.length, page: receipt }],
    remark: [`Page ${number} of ${parts.length}.`, onward, describeDates(page, asOf)].filter(Boolean).join(" "),
  };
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
