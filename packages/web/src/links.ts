const MOST_URL_CHARS = 2000;

/** The one spelling of an http or https URL, without its fragment, which no server is sent. */
export function canonicalUrl(typed: string, base?: string): string | undefined {
  const url = URL.parse(typed.trim(), base);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  url.hash = "";
  // Each of these would end the URL when it is read back from a text.
  const href = url.href.replace(/[|`^]/g, encodeURIComponent);
  return href.length <= MOST_URL_CHARS ? href : undefined;
}

const URL_IN_TEXT = /https?:\/\/(?:(?!\]\()[^\s<>"`|“”«»。、，；）」])+/gi;
const OPENING: Record<string, string> = { ")": "(", "]": "[", "}": "{" };

/** The URLs in prose or Markdown. `exactly` adds each with the punctuation at its end, which may be a part of it. */
export function urlsIn(text: string, { exactly = false } = {}): string[] {
  const words = (text.match(URL_IN_TEXT) ?? []).filter((word) => word.length <= MOST_URL_CHARS);
  const readings = words.flatMap((word) => (exactly ? endingsOf(word) : endingsOf(word).slice(-1)));
  return [...new Set(readings.flatMap((reading) => canonicalUrl(reading) ?? []))];
}

/** A value's JSON without the escapes that would run on into a URL. */
export const asSearchable = (value: unknown): string => (JSON.stringify(value) ?? "").replace(/\\[nrt"]/g, " ");

/** From the whole word down to the word without a sentence's punctuation, or a bracket that it did not open. */
function endingsOf(word: string, most = 6): string[] {
  const count = (character: string): number => word.split(character).length;
  const last = word.slice(-1);
  const opening = OPENING[last];
  const isOutside = opening ? count(last) > count(opening) : /[.,;:!?'’*_…]/.test(last);
  return isOutside && most > 0 ? [word, ...endingsOf(word.slice(0, -1), most - 1)] : [word];
}

/** Equal for the ways in which people write one page's URL. It is too loose to decide what may be fetched. */
export const looseUrl = (url: string): string => url.replace(/^(https?:\/\/)?(www\.)?/, "").replace(/\/(?=$|\?)/, "");

/** `[words](URL)` as its words. */
export const withoutLinks = (text: string): string =>
  text.replace(/\[([^[\]]*)\]\(https?:(?:[^\s()]|\([^\s()]*\))*\)/g, "$1");
