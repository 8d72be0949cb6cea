/** At most `length` UTF-16 units from the start, never half of a surrogate pair. */
export function head(text: string, length: number): string {
  if (text.length <= length) return text;
  const last = text.charCodeAt(length - 1);
  return text.slice(0, last >= 0xd800 && last <= 0xdbff ? length - 1 : length);
}

/** The same from the end, where half of a pair becomes a replacement character. */
export const tail = (text: string, length: number): string => text.slice(-length).toWellFormed();

export const clip = (text: string, length: number): string =>
  text.length <= length ? text : `${head(text, length - 1)}…`;

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** The first few names, quoted, and how many more there are. */
export function someOf(names: readonly string[], most = 8): string {
  const shown = names.slice(0, most).map((name) => JSON.stringify(name));
  return names.length > most ? `${shown.join(", ")} and ${names.length - most} more` : shown.join(", ");
}

/** Opens a list of claims that failed their challenge, so that nothing in it is later taken for a source. */
export const NOT_BACKED = "the receipts do not back";

/** Those of the texts that apply. */
export const those = (...texts: (string | false | undefined)[]): string[] => texts.flatMap((text) => text || []);

/** A pattern for any one of the texts. The longest come first, so that none is matched only in part. */
export function anyOf(texts: Iterable<string>): string {
  const longestFirst = [...new Set(texts)].sort((a, b) => b.length - a.length);
  return `(?:${longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|") || "(?!)"})`;
}
