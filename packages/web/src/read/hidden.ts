import { compile, selectAll } from "css-select";
import { type AnyNode, type Document, type Element, isText } from "domhandler";
import { textContent } from "domutils";
import { type Container, type Declaration, parse } from "postcss";

// No browser lays the page out, so this knows the common ways of hiding text, and not all of them.

const ZERO = /^0*\.?0+(px|pt|r?em|%)?$/;
const FAR_OFF = /^-\d{3,}/;
const HIDING = new Map([
  ["display", /^none$/],
  ["visibility", /^(hidden|collapse)$/],
  ["opacity", ZERO],
  ["left", FAR_OFF],
  ["top", FAR_OFF],
  ["text-indent", FAR_OFF],
  ["font-size", /^(0*\.?0+[a-z%]*|1p[xt])$/],
  ["color", /^transparent$/],
]);
/** A child can undo these, so they count only on an element that has text of its own. */
const INHERITED = ["font-size", "color"];

type Style = Map<string, string>;
/** `className` is one that each element which it matches has, or else empty. */
type Rule = { matches(element: Element): boolean; className: string; style: Style; isAlways: boolean };

/** The elements that a person would not see, by their attributes, their own style or the page's `<style>`. */
export function hiddenIn(document: Document): Element[] {
  const rules = selectAll<AnyNode, Element>("style", document).flatMap(rulesOf);
  const mayHide = anyOf(rules.filter(({ style, isAlways }) => isAlways && [...style].some(hides)));
  const isHidden = (element: Element): boolean => {
    const { hidden, style: inline, open } = element.attribs;
    if (hidden !== undefined) return hidden !== "until-found";
    if (element.name === "dialog" && open === undefined) return true;
    const own = inline ? styleOf(parsed(inline)) : new Map<string, string>();
    const applied = mayHide(element) ? rules.filter(({ matches }) => matches(element)) : [];
    // The last rule wins. One for some screens only can show text, but cannot hide it.
    const fromSheet = applied.flatMap(({ style, isAlways }) => [...style].filter((set) => isAlways || !hides(set)));
    return hidesElement(new Map([...fromSheet, ...own]), element);
  };
  // A page that hides all of itself shows itself again by a script.
  return selectAll<AnyNode, Element>("body :not(main, script, style)", document).filter(isHidden);
}

/** Whether one of the rules matches. A large sheet is not tried whole on each element. */
function anyOf(rules: Rule[]): (element: Element) => boolean {
  const byClass = new Map<string, Rule[]>();
  for (const rule of rules) if (!byClass.get(rule.className)?.push(rule)) byClass.set(rule.className, [rule]);
  return (element) =>
    ["", ...(element.attribs.class?.match(/\S+/g) ?? [])].some((name) =>
      byClass.get(name)?.some(({ matches }) => matches(element)),
    );
}

const hides = ([property, value]: [string, string]): boolean => HIDING.get(property)?.test(value) ?? false;

function hidesElement(style: Style, { children }: Element): boolean {
  const hasText = children.some((child) => isText(child) && child.data.trim());
  const color = style.get("color");
  const blendsIn = color !== undefined && color === (style.get("background-color") ?? style.get("background"));
  return (hasText && blendsIn) || [...style].some((set) => hides(set) && (hasText || !INHERITED.includes(set[0])));
}

function rulesOf(sheet: Element): Rule[] {
  const rules: Rule[] = [];
  parsed(textContent(sheet))?.walkRules((rule) => {
    const style = styleOf(rule);
    if (![...style.keys()].some((property) => HIDING.has(property))) return;
    const isAlways = rule.parent?.type === "root" && /^(all|screen|)$/.test(sheet.attribs.media ?? "");
    for (const selector of rule.selectors) {
      const matches = orNothing(() => compile<AnyNode, Element>(selector));
      const className = /(?<!\\)\.([\w-]+)$/.exec(selector)?.[1] ?? "";
      if (matches) rules.push({ matches, className, style, isAlways });
    }
  });
  return rules;
}

function styleOf(block: Container | undefined): Style {
  const declarations = (block?.nodes ?? []).filter((node): node is Declaration => node.type === "decl");
  return new Map(declarations.map(({ prop, value }) => [prop.toLowerCase(), value.trim().toLowerCase()]));
}

/** With `map` on, a comment in the page could name a file to read. */
const parsed = (css: string): Container | undefined => orNothing(() => parse(css, { map: false }));

/** A browser passes over the CSS that it cannot read, too. */
function orNothing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
