/** A page's readable text. `hidden` is the text that was left out because a person would not see it. */
export type Reading = { text: string; title?: string; published?: string; updated?: string; hidden?: string };

export const MOST_TEXT_CHARS = 2_000_000;

/** Controls, and what takes no room: Unicode's tag characters can spell out a whole hidden message. */
const UNSEEN = /[^\P{Cc}\n\t]|[\u00ad\u200b\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

export const legible = (text: string): string => text.replace(/\r\n?/g, "\n").replace(UNSEEN, "").toWellFormed();

export const oneLine = (text: string, length: number): string =>
  legible(text.replace(/\s+/g, " ").trim().slice(0, length));
