import { setTimeout as sleep } from "node:timers/promises";
import { decodeHTML } from "entities/decode";
import { fetch } from "undici";
import { dayOf } from "../days.ts";
import { bodyOf, statusText, within } from "../exchange.ts";
import { canonicalUrl } from "../links.ts";
import { oneLine } from "../read/reading.ts";
import { WebError } from "../web-error.ts";
import { type Engine, MOST_HITS, type Query, type RawHit } from "./engines.ts";

export type Hit = { url: string; title: string; snippet: string; published?: string };
/** `later` counts the results that were published after the query's `asOf`, and are left out. */
export type Found = { hits: Hit[]; later: number };

const LIMITS = { seconds: 20, bytes: 2 * 2 ** 20, tries: 3, titleChars: 200, snippetChars: 400 };

/** Asks each engine in turn until one answers. Throws a `WebError`, or the signal's reason. */
export async function searchWeb(engines: Engine[], query: Query, stop: AbortSignal): Promise<Found> {
  const failures: string[] = [];
  for (const engine of engines) {
    try {
      return sift(await within(LIMITS.seconds, stop, (signal) => ask(engine, query, signal)), query);
    } catch (error) {
      if (!(error instanceof WebError)) throw error;
      failures.push(`${engine.name} failed. ${error.message}`);
    }
  }
  throw new WebError(failures.join(" ") || "No web search is set up on this worker.");
}

/** The operator chose the address, so the rule on private ones does not apply. A redirect could take the key away. */
async function ask(engine: Engine, query: Query, signal: AbortSignal, tries = 1): Promise<RawHit[]> {
  const { url, headers, body } = engine.request(query);
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { accept: "application/json", ...headers },
    body,
    redirect: "manual",
    signal,
  });
  const reply = await bodyOf(response, LIMITS.bytes);
  const { status } = response;
  if (status === 429 && tries < LIMITS.tries) {
    // The cheapest plans allow one search a second, and scouts work side by side.
    await sleep(1000 * (tries + Math.random()), undefined, { signal });
    return ask(engine, query, signal, tries + 1);
  }
  if (!response.ok) throw new WebError(`It answered ${statusText(status)}. ${engine.meanings[status] ?? ""}`.trim());
  try {
    return engine.hitsIn(JSON.parse(reply.toString()));
  } catch (error) {
    throw error instanceof WebError ? error : new WebError("Its reply is not a list of results.");
  }
}

function sift(raw: RawHit[], { asOf }: Query): Found {
  const plain = (html: RawHit["title"], length: number): string => oneLine(decodeHTML(html ?? ""), length);
  const byUrl = new Map<string, Hit>();
  for (const { url: given, title, snippet, date } of raw) {
    const url = canonicalUrl(given);
    if (!url || byUrl.has(url)) continue;
    byUrl.set(url, {
      url,
      title: plain(title, LIMITS.titleChars),
      snippet: plain(snippet, LIMITS.snippetChars),
      published: dayOf(date),
    });
  }
  const inTime = [...byUrl.values()].filter(({ published }) => !asOf || !published || published <= asOf);
  return { hits: inTime.slice(0, MOST_HITS), later: byUrl.size - inTime.length };
}
