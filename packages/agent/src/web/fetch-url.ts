import { count, filledText, LIMITS, type StoredPage, text } from "@tutti/contract";
import { canonicalUrl } from "@tutti/web/links";
import { z } from "zod";
import { directsAnAi } from "../challenge/injection.ts";
import { defineTool, type Refusal, refusal, type ToolContext } from "../tools/tool.ts";
import { isKnownUrl, isOnTrustedHost } from "./known-urls.ts";
import { StoredPages } from "./pages.ts";
import { holdsPrivateText } from "./reach.ts";
import { timeNow } from "./receipt.ts";
import { showPage } from "./show-page.ts";

/** For each agent, since every page is stored. */
const MOST_URLS = 100;

const UNKNOWN_URL =
  "This run holds private text, so you may fetch only a URL that the user, a search result or a fetched page gave, exactly as it was given.";

export const fetchUrl = defineTool({
  name: "fetch_url",
  description: "Reads a web page, PDF, text or JSON, with its publication date. A long one comes in several pages.",
  input: z.object({
    url: filledText(LIMITS.pathChars),
    page: count.optional(),
    find: text(LIMITS.nameChars).optional(),
  }),
  offers: { url: "", page: "From 1", find: "A word or phrase. Shows the first page that has it, and lists the others" },
  async run({ url: typed, page: number, find }, context) {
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
      (await new StoredPages(workplace.backbone.runs, assignment.runId).own(url)) ??
      (await fetchPage(url, composed, context));
    if ("kind" in page) return page;
    if (charter.asOf && page.published && page.published > charter.asOf) {
      return refusal(
        url,
        `It is withheld: it was published on ${page.published}, and this run uses nothing after ${charter.asOf}.`,
      );
    }
    return showPage(page, { url, number: number || 1, find: find?.trim(), composed, asOf: charter.asOf });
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
    const page = { url: downloaded.url, fetchedAt, ...reading, hidesOrders };
    return await new StoredPages(runs, assignment.runId).store(asked, page, composed);
  } catch (error) {
    if (error instanceof WebError) return refusal(asked, error.message);
    throw error;
  }
}
