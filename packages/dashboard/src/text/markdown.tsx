import MarkdownIt, { type Token } from "markdown-it";
import { createElement, Fragment, memo, type ReactNode } from "react";
import { Verbatim } from "./verbatim.tsx";

// Only the parser is used. Its tokens become elements of a fixed list, so no text is ever read as HTML.
const parser = new MarkdownIt({ html: false }).disable("image");
const isWebAddress = (url: string): boolean => /^https?:\/\//i.test(url);
parser.validateLink = isWebAddress;

const PLAIN_TAGS = ["p", "ul", "li", "blockquote", "strong", "em", "s", "thead", "tbody", "tr", "th", "td"];
/** Emphasis can be nested without end, and a browser cannot lay that out. */
const DEEPEST = 40;

/** A link to the web, or only its words. Its title gives the address away, whatever the words say. */
export function WebLink({ url, children }: { url: string; children: ReactNode }): ReactNode {
  if (!isWebAddress(url)) return children;
  return (
    <a href={url} title={url} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

function wrap(opening: Token, parts: ReactNode[]): ReactNode {
  const { tag, hidden } = opening;
  const children = createElement(
    Fragment,
    null,
    parts.map((part, key) => createElement(Fragment, { key }, part)),
  );
  if (tag === "a") return <WebLink url={String(opening.attrGet("href"))}>{children}</WebLink>;
  if (tag === "ol") return <ol start={Number(opening.attrGet("start") ?? 1)}>{children}</ol>;
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it.
  if (tag === "table") return <table tabIndex={0}>{children}</table>;
  // The page's own headings stay above a model's.
  if (/^h\d$/.test(tag)) return tag <= "h2" ? <h3>{children}</h3> : <h4>{children}</h4>;
  return !hidden && PLAIN_TAGS.includes(tag) ? createElement(tag, null, children) : children;
}

function leaf({ type, content, children }: Token): ReactNode {
  if (type === "inline") return elementsOf(children ?? []);
  if (type === "code_inline") return <code>{content}</code>;
  if (type === "fence" || type === "code_block") return <Verbatim text={content.trimEnd()} />;
  if (type === "hr") return <hr />;
  return type === "softbreak" || type === "hardbreak" ? <br /> : content;
}

function elementsOf(tokens: Token[]): ReactNode {
  const top: ReactNode[] = [];
  const open: { token: Token; parts: ReactNode[] }[] = [];
  const current = (): ReactNode[] => open.at(-1)?.parts ?? top;
  for (const token of tokens) {
    if (token.nesting === 0) current().push(leaf(token));
    else if (token.nesting === 1) open.push({ token, parts: open.length < DEEPEST ? [] : current() });
    else {
      const closed = open.pop();
      if (closed && closed.parts !== current()) current().push(wrap(closed.token, closed.parts));
    }
  }
  return top.map((part, key) => createElement(Fragment, { key }, part));
}

/** A model's Markdown, with no HTML, no image, and links to the web only. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return <div className="prose">{elementsOf(parser.parse(text, {}))}</div>;
});
