/** Keeps a text to one line, in which it can start no tag, image or table cell. */
export const inline = (text: string): string =>
  text
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[\\|<[]/g, "\\$&");

export const blockQuote = (text: string): string => text.trim().replace(/^/gm, "> ");

export const bullets = (lines: readonly string[] = []): string => lines.map((line) => `- ${inline(line)}`).join("\n");

export function table(heads: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.map(inline).join(" | ")} |`).join("\n");
}

const paragraphs = (parts: string[]): string => parts.filter(Boolean).join("\n\n");

/** Says so when it is empty, since a reader cannot tell a section that is missing from one that was forgotten. */
export const section = (heading: string, ...parts: string[]): string =>
  `## ${heading}\n\n${paragraphs(parts) || "None."}`;

export const sectionIfAny = (heading: string, lines: readonly string[] = []): string =>
  lines.length > 0 ? section(heading, bullets(lines)) : "";

/** It may be printed straight to a terminal, so control characters go. */
export const page = (...parts: string[]): string => `${paragraphs(parts).replace(/[^\P{Cc}\n\t]/gu, "")}\n`;
