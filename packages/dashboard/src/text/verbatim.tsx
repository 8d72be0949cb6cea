import type { ReactNode } from "react";

const UNSEEN = /(?![\t\n\r])[\p{Cc}\u200b\u202a-\u202e\u2060-\u2069\u{e0000}-\u{e007f}]/gu;

/** Names the characters that would hide or reorder text, where a person must see exactly what is there. */
export const revealed = (text: string): string =>
  text.replace(UNSEEN, (unseen) => `‹U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}›`);

export function Verbatim({ text }: { text: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
    <pre className="verbatim" tabIndex={0}>
      {revealed(text)}
    </pre>
  );
}

export const asJson = (value: unknown): string => JSON.stringify(value, null, 2) ?? "";

/** Shows `code` as such, and leaves all else as it is. */
export const withCode = (text: string): ReactNode[] =>
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of a text never move.
  text.split(/`([^`\n]+)`/).map((piece, place) => (place % 2 ? <code key={place}>{piece}</code> : piece));
