import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import { WebError } from "../web-error.ts";

export type Query = { query: string; asOf?: string };
export type RawHit = { url: string; title?: string | null; snippet?: string | null; date?: string | null };

/** One search service: what to ask it, and how to read its reply. */
export type Engine = {
  name: string;
  request(query: Query): { url: URL; headers: Record<string, string>; body?: string };
  hitsIn(reply: unknown): RawHit[];
  /** What a status means at this service, where its usual name would mislead. */
  meanings: Record<number, string>;
};

export const MOST_HITS = 10;

const text = z.string().nullish();
const hit = z.object({ url: z.string().catch(""), title: text });

const SearxngReply = z.object({
  results: z.array(hit.extend({ content: text, publishedDate: text })),
  unresponsive_engines: z.array(z.unknown()).optional(),
});

/** It can bound a search only by "the last day, month or year", so later results are dropped on our side. */
export const searxng = (instance: string): Engine => ({
  name: "SearXNG",
  request({ query }) {
    const { origin, pathname, username, password } = new URL(instance);
    const url = new URL(`${origin}${pathname.replace(/\/(search\/?)?$/, "")}/search`);
    // A word that starts with "!" is an order to SearXNG, and "!!" sends the query on to another site.
    url.search = `${new URLSearchParams({ q: query.replace(/(?<=^|\s)!+(?![!=])/g, ""), format: "json" })}`;
    const login = Buffer.from(percentDecoded(`${username}:${password}`)).toString("base64");
    return { url, headers: { ...(username && { authorization: `Basic ${login}` }) } };
  },
  hitsIn(reply) {
    const { results, unresponsive_engines: failed = [] } = SearxngReply.parse(reply);
    if (results.length === 0 && failed.length > 0)
      throw new WebError("It found nothing, and some of its engines failed.");
    return results.map(({ url, title, content, publishedDate }) => ({
      url,
      title,
      snippet: content,
      date: publishedDate,
    }));
  },
  meanings: { 403: 'Its settings.yml must list "json" under search.formats.' },
});

const BraveReply = z.object({
  type: z.literal("search"),
  web: z.object({ results: z.array(hit.extend({ description: text, page_age: text })) }).nullish(),
});

export const brave = (key: string, endpoint = "https://api.search.brave.com/res/v1/web/search"): Engine => ({
  name: "Brave",
  request: ({ query, asOf }) => ({
    url: new URL(
      `${endpoint}?${new URLSearchParams({
        q: query,
        count: `${MOST_HITS}`,
        result_filter: "web",
        text_decorations: "false",
        ...(asOf && { freshness: `1970-01-01to${asOf}` }),
      })}`,
    ),
    headers: { "x-subscription-token": key },
  }),
  hitsIn: (reply) =>
    (BraveReply.parse(reply).web?.results ?? []).map(({ url, title, description, page_age }) => ({
      url,
      title,
      snippet: description,
      date: page_age,
    })),
  meanings: { 401: "Check TUTTI_BRAVE_KEY.", 422: "The query has over 50 words, or TUTTI_BRAVE_KEY is wrong." },
});

const TavilyReply = z.object({ results: z.array(hit.extend({ content: text, published_date: text })) });
const OVER_PLAN = "The account is over its limit.";

export const tavily = (key: string, endpoint = "https://api.tavily.com/search"): Engine => ({
  name: "Tavily",
  request: ({ query, asOf }) => ({
    url: new URL(endpoint),
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ query, max_results: MOST_HITS, include_published_date: true, end_date: asOf }),
  }),
  hitsIn: (reply) =>
    TavilyReply.parse(reply).results.map(({ url, title, content, published_date }) => ({
      url,
      title,
      snippet: content,
      date: published_date,
    })),
  meanings: { 401: "Check TUTTI_TAVILY_KEY.", 432: OVER_PLAN, 433: OVER_PLAN },
});

/** In the order in which they are tried. */
export const enginesOf = (settings: { searxngUrl?: string; braveKey?: string; tavilyKey?: string }): Engine[] =>
  [
    settings.searxngUrl ? searxng(settings.searxngUrl) : [],
    settings.braveKey ? brave(settings.braveKey) : [],
    settings.tavilyKey ? tavily(settings.tavilyKey) : [],
  ].flat();
