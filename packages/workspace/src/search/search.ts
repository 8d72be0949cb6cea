import { asUtf8, inBatches, isBinary } from "../bytes.ts";
import type { StoredFile } from "../store/manifest.ts";
import { causeOf, compilePattern } from "./pattern.ts";
import type { ScanRequest } from "./scan.ts";
import { scanInThread } from "./threads.ts";

export type SearchQuery = {
  /** A JavaScript regular expression, tried on each line. Case is ignored if it has no capital or starts `(?i)`. */
  pattern: string;
  /** The exact files to look in, in the order that matches should come. */
  paths: readonly string[];
  maxMatches: number;
};
/** A long line is cut around its first match, and `column` says where that is. */
export type SearchMatch = { path: string; line: number; text: string; column?: number };
/** `counts` has the matching lines of every file that holds one, also past `maxMatches`. */
export type SearchResult = { matches: SearchMatch[]; counts: Map<string, number> } | { error: string };

export type ReadFiles = (files: readonly StoredFile[]) => Promise<Buffer[]>;
type SearchScope = { files: Iterable<StoredFile>; read: ReadFiles; signal: AbortSignal };

/** Only matching counts: a cold cache or a queue of other searches is not the pattern's fault. */
const LIMIT_SECONDS = 10;
/** All that one search holds in memory at a time. */
const BATCH = { blobs: 500, bytes: 2 ** 20 };

const TOO_SLOW = `The search was stopped after ${LIMIT_SECONDS} seconds. Search fewer files, or simplify the pattern: nested repeats such as (a+)+ and a leading .* are slow.`;

export async function searchFiles(query: SearchQuery, { files, read, signal }: SearchScope): Promise<SearchResult> {
  const pattern = compilePattern(query.pattern);
  if ("error" in pattern) return pattern;
  const found = { matches: [] as SearchMatch[], counts: new Map<string, number>() };
  let leftMs = LIMIT_SECONDS * 1000;
  for (const batch of inBatches(files, BATCH)) {
    const request = { pattern, ...joinTexts(await read(batch)), maxMatches: query.maxMatches - found.matches.length };
    try {
      const scanned = leftMs > 0 && (await scanInThread(request, leftMs, signal));
      if (!scanned) return { error: TOO_SLOW };
      leftMs -= scanned.ms;
      const pathOf = (file: number): string => (batch[file] as StoredFile).path;
      for (const { file, lines } of scanned.counts) found.counts.set(pathOf(file), lines);
      for (const { file, ...match } of scanned.matches) found.matches.push({ path: pathOf(file), ...match });
    } catch (error) {
      if (signal.aborted) return { error: "The search was cancelled." };
      return { error: `The search failed: ${causeOf(error)}. Try a simpler pattern.` };
    }
  }
  return found;
}

/** In memory of its own, which can be handed to a thread. A binary file takes part as an empty one. */
function joinTexts(contents: Buffer[]): Pick<ScanRequest, "bytes" | "sizes"> {
  const texts = contents.map(asUtf8).map((content) => (isBinary(content) ? content.subarray(0, 0) : content));
  const sizes = texts.map((text) => text.length);
  const bytes = new Uint8Array(sizes.reduce((sum, size) => sum + size, 0));
  let offset = 0;
  for (const text of texts) {
    bytes.set(text, offset);
    offset += text.length;
  }
  return { bytes, sizes };
}
