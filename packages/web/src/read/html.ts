import { selectAll, selectOne } from "css-select";
import { type AnyNode, type Document, type Element, isComment } from "domhandler";
import { filter, removeElement, textContent } from "domutils";
import { parse } from "parse5";
import { adapter } from "parse5-htmlparser2-tree-adapter";
import { dayOf } from "../days.ts";
import { canonicalUrl, withoutLinks } from "../links.ts";
import { hiddenIn } from "./hidden.ts";
import { markdownOf } from "./markdown.ts";
import type { Reading } from "./reading.ts";

const NOT_TEXT = "head, title, script, style, template, svg, canvas, iframe, object, video, audio, select, datalist";
const FURNITURE = "nav, [role=navigation], body > header, [role=banner], body > footer, [role=contentinfo]";
/** What comes before a page's own heading is seldom longer. */
const BYLINE_CHARS = 3000;

const all = (selector: string, document: Document): Element[] => selectAll<AnyNode, Element>(selector, document);
const first = (selector: string, document: Document): Element | null => selectOne<AnyNode, Element>(selector, document);

export function readHtml(html: string, url: string): Reading {
  const document = parse(html, { treeAdapter: adapter, scriptingEnabled: false });
  const base = canonicalUrl(first("base[href]", document)?.attribs.href ?? "", url) ?? url;
  const title = textContent(first("title:not(svg *)", document) ?? first("h1", document) ?? []);
  const [published, updated] = [PUBLISHED, UPDATED].map((marks) => declaredDay(document, marks));

  const unseen = hiddenIn(document);
  for (const element of [...all(NOT_TEXT, document), ...unseen]) removeElement(element);
  const comments = filter(isComment, document).filter(isComment);
  const hidden = [...unseen.map(textContent), ...comments.map(({ data }) => data)].join("\n");

  // Menus go last, so that the first part of a page is its content and its links are still there.
  const furniture = all(FURNITURE, document).filter((element) => !selectOne<AnyNode, Element>("h1", element));
  for (const element of furniture) removeElement(element);
  const text = [document, ...furniture]
    .map((part) => markdownOf(part, base))
    .filter(Boolean)
    .join("\n\n");
  const byline = withoutLinks(text.slice(0, BYLINE_CHARS));
  return {
    text,
    title,
    hidden,
    published: published ?? dayOf(PUBLISHED.words.exec(byline)?.[1]),
    updated: updated ?? dayOf(UPDATED.words.exec(byline)?.[1]),
  };
}

/** The ways in which a page dates itself. A bare `<time>` is not one: it may be the day of an event. */
type DateMarks = { property: string; names: string[]; times: string; words: RegExp };

const labelled = (labels: string): RegExp => new RegExp(`(?:^|[|·•] )(?:${labels})(?: on)?:? (?=(.{8,40}))`, "im");

const PUBLISHED: DateMarks = {
  property: "datePublished",
  names: [
    ...["article:published_time", "og:published_time", "citation_publication_date", "citation_date"],
    ...["dcterms.issued", "dc.date.issued", "dcterms.date", "dc.date", "pubdate", "publish-date", "date"],
  ],
  times: "time[pubdate], time.published, time.dt-published, time.entry-date",
  words: labelled("(?:first )?published|posted"),
};
const UPDATED: DateMarks = {
  property: "dateModified",
  names: ["article:modified_time", "og:updated_time", "dcterms.modified"],
  times: "time.updated, time.dt-updated",
  words: labelled("(?:last )?(?:updated|modified)"),
};

function declaredDay(document: Document, { property, names, times }: DateMarks): string | undefined {
  const metas = names.map((name) => `meta[name="${name}" i], meta[property="${name}" i]`);
  const marked = [...metas, `[itemprop~=${property}]`, times].flatMap((selector) => first(selector, document) ?? []);
  const linked = all('script[type="application/ld+json" i]', document).map((script) =>
    linkedValue(textContent(script), property),
  );
  const values = marked.map((element) => element.attribs.content ?? element.attribs.datetime ?? textContent(element));
  return [...linked, ...values].map(dayOf).find(Boolean);
}

/** Only of the things that the page itself is: its comments and related articles have dates too. */
function linkedValue(json: string, property: string): unknown {
  try {
    const things = [JSON.parse(json)].flat().flatMap((thing) => thing["@graph"] ?? thing);
    return things.find((thing) => thing[property])?.[property];
  } catch {
    return undefined;
  }
}
