import { type AnyNode, type Element, hasChildren, isTag, isText } from "domhandler";
import { existsOne } from "domutils";
import { canonicalUrl } from "../links.ts";

// Nothing is escaped, unlike in real Markdown, so that a quote from this text is a quote from the page.

const BLOCKS = new Set(
  `address article aside blockquote body center details dialog div dl fieldset figcaption figure footer form header hr
  main nav p section summary caption table ul ol`.split(/\s+/),
);
const LINES = new Set(["dt", "dd", "tr", "td", "th", "li", "legend"]);
const MOST_SPAN = 50;
/** Stand for the spaces and breaks that must outlast the folding of all others. */
const [KEPT_SPACE, KEPT_BREAK] = ["\u0001", "\u0002"];

/** A part of a page as text, with its headings, lists, tables, code and links. */
export const markdownOf = (node: AnyNode, base: string): string =>
  tidy(render(node, base)).replaceAll(KEPT_SPACE, " ").replaceAll(KEPT_BREAK, "\n");

const tidy = (text: string): string =>
  text
    .replace(/ +/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
const inline = (text: string): string => text.replaceAll(KEPT_BREAK, " ").replace(/\s+/g, " ").trim();
const block = (text: string): string => `\n\n${text}\n\n`;

function render(node: AnyNode, base: string): string {
  if (isText(node)) return node.data.replace(/\s+/g, " ");
  const content = (): string => (hasChildren(node) ? node.children.map((child) => render(child, base)).join("") : "");
  if (!isTag(node)) return content();
  const { name, attribs } = node;
  if (/^h[1-6]$/.test(name)) return block(inline(content()).replace(/^(?=.)/, `${"#".repeat(Number(name[1]))} `));
  switch (name) {
    case "br":
      return "\n";
    case "img":
      return attribs.alt?.trim() ? ` (image: ${inline(attribs.alt)}) ` : "";
    case "a":
      return link(content(), attribs.href, base);
    case "pre":
      return block(
        `\`\`\`\n${verbatim(node).trimEnd().replaceAll(" ", KEPT_SPACE).replaceAll("\n", KEPT_BREAK)}\n\`\`\``,
      );
    case "code":
      return `\`${content()}\``;
    // Without their marks, 10² would read as 102, and an old price as today's.
    case "sup":
      return `^${content().replace(/^(?![[(]).*\S \S.*/, "($&)")}`;
    case "del":
    case "s":
      return `~~${content()}~~`;
    case "math":
      return attribs.alttext ?? content();
    case "ul":
    case "ol":
      return block(list(node, base));
    case "table":
      return block(isLayout(node) ? content() : table(node, base));
    default:
      return BLOCKS.has(name) ? block(content()) : LINES.has(name) ? `\n${content()}\n` : content();
  }
}

function link(content: string, href: string | undefined, base: string): string {
  const url = href && !href.startsWith("#") ? canonicalUrl(href, base) : undefined;
  const words = inline(content).replace(/[[\]]/g, "");
  if (!url || !words) return content;
  const [before, after] = [content[0], content.at(-1)].map((edge = "") => (edge.trim() ? "" : edge));
  return `${before}[${words}](${url})${after}`;
}

function verbatim(node: AnyNode): string {
  if (isText(node)) return node.data;
  if (!isTag(node)) return "";
  const text = node.children.map(verbatim).join("");
  return node.name === "br" || (node.name === "div" && !text.endsWith("\n")) ? `${text}\n` : text;
}

function list({ name, attribs, children }: Element, base: string): string {
  const start = Number.parseInt(attribs.start ?? "", 10) || 1;
  const items = children.map((item) => tidy(render(item, base))).filter(Boolean);
  const indented = (item: string): string => item.replace(/\n+/g, `\n${KEPT_SPACE.repeat(2)}`);
  return items.map((item, place) => `${name === "ol" ? `${start + place}.` : "-"} ${indented(item)}`).join("\n");
}

const isLayout = ({ attribs, children }: Element): boolean =>
  attribs.role === "presentation" || existsOne(({ name }) => /^(table|pre|h[12])$/.test(name), children);

const tagsIn = ({ children }: Element, names: RegExp): Element[] =>
  children.filter(isTag).filter(({ name }) => names.test(name));

/** A cell that spans rows or columns is repeated in each, so that every row can be read alone. */
function table(element: Element, base: string): string {
  const rows = tagsIn(element, /^t(head|body|foot)$/).flatMap((section) => tagsIn(section, /^tr$/));
  const grid = rows.map((): string[] => []);
  const span = (value = ""): number => Math.min(Math.max(Number.parseInt(value, 10) || 1, 1), MOST_SPAN);
  for (const [top, row] of rows.entries()) {
    let left = 0;
    for (const cell of tagsIn(row, /^t[dh]$/)) {
      while (grid[top]?.[left] !== undefined) left++;
      const text = inline(render(cell, base));
      for (const line of grid.slice(top, top + span(cell.attribs.rowspan))) {
        for (let across = 0; across < span(cell.attribs.colspan); across++) line[left + across] = text;
      }
    }
  }
  const caption = tagsIn(element, /^caption$/).map((each) => inline(render(each, base)));
  return [...caption, ...grid.filter((cells) => cells.some(Boolean)).map((cells) => `| ${cells.join(" | ")} |`)].join(
    "\n",
  );
}
