import type { Pattern } from "./pattern.ts";

/** Files laid end to end. */
export type ScanRequest = { pattern: Pattern; bytes: Uint8Array<ArrayBuffer>; sizes: number[]; maxMatches: number };
export type ScanResult = {
  matches: { file: number; line: number; text: string; column?: number }[];
  counts: { file: number; lines: number }[];
};

/** Runs in a worker thread, from its own source text: it must name nothing outside itself, and define no function. */
export function scan({ pattern, bytes, sizes, maxMatches }: ScanRequest): ScanResult {
  const shownChars = 300;
  const leadChars = 100;
  const utf8 = new TextDecoder();
  const result: ScanResult = { matches: [], counts: [] };
  let offset = 0;
  for (const [file, size] of sizes.entries()) {
    const content = utf8.decode(bytes.subarray(offset, offset + size));
    offset += size;
    if (pattern.file && !pattern.file.test(content)) continue;

    let lines = 0;
    for (let start = 0, line = 1; start < content.length; line += 1) {
      const newline = content.indexOf("\n", start);
      const end = newline < 0 ? content.length : newline;
      const whole = content.slice(start, content[end - 1] === "\r" ? end - 1 : end);
      start = end + 1;
      const at = whole.search(pattern.line);
      if (at < 0) continue;
      lines += 1;
      if (result.matches.length >= maxMatches) continue;

      const from = Math.max(0, Math.min(at - leadChars, whole.length - shownChars));
      const shown = whole.slice(from, from + shownChars).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
      const text = `${from > 0 ? "…" : ""}${shown}${from + shownChars < whole.length ? "…" : ""}`;
      result.matches.push({ file, line, text, column: whole.length > shownChars ? at + 1 : undefined });
    }
    if (lines > 0) result.counts.push({ file, lines });
  }
  return result;
}
