import type { Result } from "../loop/journal.ts";

export type LineRange = { from: number; to: number };
export type SourceRef = { name: string; ranges: LineRange[] };

const RANGE = String.raw`L?\d+(?:\s*[-–]\s*L?\d+)?`;
const LINES = new RegExp(String.raw`(?::|#|,?\s\(?lines?\s)\s?(${RANGE}(?:\s*,\s*${RANGE})*)(?::\d+)?\)?$`, "i");

/** Reads `a.ts:3`, `a.ts:3-9,20`, `a.ts#L3-L9` and `a.ts (lines 3-9)`. */
export function parseSource(source: string): SourceRef {
  // A remark after the lines, as in `a.ts:3 (the loop)`, is no part of the source.
  const plain = source
    .trim()
    .replace(/^`|`$/g, "")
    .replace(/(?<=:[\d-]+) \([^()]*\)$/, "");
  const match = /^https?:/.test(plain) ? null : LINES.exec(plain);
  if (!match) return { name: plain, ranges: [] };
  const ranges = (match[1] ?? "").split(",").map((range) => {
    const [from = 0, to = from] = range.match(/\d+/g)?.map(Number) ?? [];
    return { from, to: Math.max(from, to) };
  });
  return { name: plain.slice(0, match.index).replace(/`$/, ""), ranges };
}

export const splitSources = (sources: string): string[] =>
  sources.split(/(?:[,;] ?| and )(?![\d ])/, 20).map((source) => source.trim());

export const overlaps = (a: LineRange, b: LineRange): boolean => a.from <= b.to && b.from <= a.to;

export const formatSource = (name: string, ranges: LineRange[]): string =>
  ranges.length === 0
    ? name
    : `${name}:${ranges.map(({ from, to }) => (from === to ? from : `${from}-${to}`)).join(",")}`;

/** The `path:line` references in a text. */
export function inlineSources(text: string): string[] {
  const words = text.split(/[\s`'"()[\]<>,;*|]+/).filter((word) => word.length < 500);
  return [...new Set(words.flatMap((word) => /^[^:]+\.\w+:\d+(?:-\d+)?/.exec(word)?.[0] ?? []))];
}

// The names that the challenge gives to sources that are not files. A record is traced by the same ones.

export const BEFORE_THE_CHANGE = ", before the change";

export const nameOfReport = (packageId: string): string => `report of ${packageId}`;

export const nameOfCall = ({ tool, target, within }: Result): string =>
  `${tool} ${target}${within ? ` in ${within}` : ""}`;
