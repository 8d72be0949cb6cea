import type { ResponseHeaders } from "./failures.ts";

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const LONGEST_MS = 86_400_000;
/** Gemini's `retryDelay`, or a sentence such as "Please try again in 1m2.5s". */
const STATED_WAIT = /(?:"retryDelay":\s*"|(?:try again|retry) (?:in|after) )((?:\d[\d.]{0,20} ?(?:ms|h|m|s)){1,3})/i;

/** The wait that a provider asks for, in its headers or else in its body. */
export function retryAfterMs(headers: ResponseHeaders, body: string): number | undefined {
  const header = (name: string): string => [headers[name]].flat()[0]?.trim() ?? "";
  const waits = [
    numberIn(header("retry-after-ms")),
    numberIn(header("retry-after")) * 1000,
    // Against the server's own clock, which may differ from ours.
    dateIn(header("retry-after")) - (dateIn(header("date")) || Date.now()),
    durationIn(STATED_WAIT.exec(body)?.[1]),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.min(Math.max(0, Math.ceil(wait)), LONGEST_MS);
}

const numberIn = (text: string): number => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : Number.NaN);

/** `Date.parse` alone finds a date in "-1". HTTP's oldest form names no zone and means GMT. */
const dateIn = (text: string): number =>
  /\d\d:\d\d:\d\d/.test(text) ? Date.parse(/ \d{4}$/.test(text) ? `${text} GMT` : text) : Number.NaN;

function durationIn(text: string | undefined): number {
  if (!text) return Number.NaN;
  const terms = [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|h|m|s)/g)];
  return terms.reduce((total, [, amount, unit = ""]) => total + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}
