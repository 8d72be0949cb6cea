import type { GatedCall } from "@tutti/contract";

export { briefly, counted, number } from "@tutti/client/wording";

/** Keeps outside text to its own line, where it cannot pass for a line of Tutti's. */
export function oneLine(text: string, mostCharacters = Infinity): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > mostCharacters ? `${line.slice(0, mostCharacters - 1).toWellFormed()}…` : line;
}

export const dollars = (usd: number | undefined): string => (usd === undefined ? "no price" : `$${usd.toFixed(4)}`);

export function table(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** One word of a command that the user may paste into a shell. */
export const shellWord = (word: string): string =>
  /^[\w./:@=+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Whole, and with invisible characters spelt out: it is this exact input that a person approves. */
export const describeCall = ({ approval, tool, input }: GatedCall): string =>
  `${approval}: ${tool} ${JSON.stringify(input).replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)}`;
