import { filledText } from "@tutti/contract";
import { plural } from "@tutti/shared/protocol";
import type { Found } from "@tutti/web";
import { urlsIn } from "@tutti/web/links";
import { z } from "zod";
import type { Excerpt } from "../loop/journal.ts";
import { defineTool, malformed, type Output, refusal } from "../tools/tool.ts";
import { holdsPrivateText } from "./reach.ts";
import { timeNow } from "./receipt.ts";

/** Brave and Tavily take no more. */
const QUERY_CHARS = 400;

export const webSearch = defineTool({
  name: "web_search",
  description: "Searches the web. Gives each result's URL, title, date and a snippet.",
  input: z.object({ query: filledText(QUERY_CHARS) }),
  offers: { query: "A few keywords" },
  async run({ query }, { charter, assignment, workplace, signal }) {
    // A search service may visit a URL that it is asked about, or hand it back as a result.
    if (holdsPrivateText(charter, assignment) && (urlsIn(query).length > 0 || /\.\w+\/\S*\?/.test(query))) {
      const reason = "This run holds private text, so a query may have no URL in it. Use keywords, and site:HOST.";
      return malformed(query, reason);
    }
    const { enginesOf, searchWeb, WebError } = await import("@tutti/web");
    const { asOf } = charter;
    try {
      return show(query, await searchWeb(enginesOf(workplace.backbone.settings), { query, asOf }, signal), asOf);
    } catch (error) {
      if (error instanceof WebError) return refusal(query, error.message);
      throw error;
    }
  },
});

function show(query: string, { hits, later }: Found, asOf: string | undefined): Output {
  const fetchedAt = timeNow();
  const excerpts: Excerpt[] = [];
  let data = "";
  for (const { url, title, snippet, published } of hits) {
    data += `${data && "\n\n"}${url} (${published ?? "undated"})\n`;
    const start = data.length;
    data += `${title}\n${snippet}`;
    excerpts.push({ source: url, of: "snippet", start, end: data.length, page: { title, published, fetchedAt } });
  }
  const remark = [
    hits.length > 0 ? `${plural(hits.length, "result")}. Fetch a page before you cite it.` : "No results.",
    later > 0 && `Left out as later than ${asOf}: ${later}.`,
  ];
  return { kind: "output", target: query, data, excerpts, remark: remark.filter(Boolean).join(" ") };
}
