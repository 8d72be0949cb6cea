import { parseXml, XmlElement, XmlError, XmlText } from "@rgrove/parse-xml";
import { readJson } from "@tutti/agent";
import { LIMITS, Plan, WorkPackage } from "@tutti/contract";
import { z } from "zod";
import { fault, folded, lineAt, type Names, ourName, type Path, type Reading, type Source } from "./reading.ts";
import { inGroupOrder } from "./xml-groups.ts";
import { ITEM_NAMES, namesIn, PLAN_NAMES } from "./xml-names.ts";

const MOST_CHARS = 4_000_000;

const LISTS = new Set(
  Object.entries({ ...Plan.shape, ...WorkPackage.shape })
    .filter(([, schema]) => schema instanceof z.ZodOptional && schema.unwrap() instanceof z.ZodArray)
    .map(([name]) => folded(name)),
);

type Refuse = (message: string, element: XmlElement) => never;

/** An element's attributes and children, which mean the same, under our names. */
type Fields = Map<string, XmlElement | string>;

const childrenOf = ({ children }: XmlElement): XmlElement[] => children.filter((node) => node instanceof XmlElement);

const attribute = ({ attributes }: XmlElement, name: string): string | undefined =>
  Object.entries(attributes).find(([written]) => folded(written) === name)?.[1];

export function readXml(source: Source): Reading {
  const refuse: Refuse = (message, element) => {
    throw fault(message, lineAt(source, element.start));
  };
  const root = parseRoot(source);
  if (folded(root.name) !== "orchestrationplan") refuse("must be an <orchestration_plan>", root);
  const fields = fieldsOf(root, PLAN_NAMES, refuse);
  const list = take(fields, "packages") ?? refuse("has no <work_items>", root);
  const order = take(fields, "executionorder");

  const elements = childrenOf(list);
  if (elements.length > LIMITS.planPackages) refuse(`has more than ${LIMITS.planPackages} items`, list);
  const listed = elements.map((element) => {
    if (folded(element.name) !== "item") refuse(`has <${element.name}> where an <item> belongs`, element);
    if (element.children.some((node) => node instanceof XmlText && node.text.trim()))
      refuse("has text in an <item> that is in none of its fields", element);
    const own = fieldsOf(element, ITEM_NAMES, refuse);
    return { element, fields: own, value: valuesOf(own, refuse) };
  });
  const groups = (order ? childrenOf(order) : []).map((element) => ({
    name: attribute(element, "name")?.trim() ?? refuse("has a group with no name", element),
    items: namesIn(attribute(element, "items") ?? ""),
    after: namesIn(attribute(element, "after") ?? ""),
    refuse: (message: string) => refuse(message, element),
  }));
  if (order && groups.length > LIMITS.planPackages) refuse(`has more than ${LIMITS.planPackages} groups`, order);
  const items = !order && attribute(list, "order") === "listed" ? listed : inGroupOrder(listed, groups);

  function lineOf([field = "", index, itemField = ""]: Path): number {
    const item = field === "packages" ? items[Number(index)] : undefined;
    const place = item ? item.fields.get(folded(itemField)) : fields.get(folded(field));
    return lineAt(source, (place instanceof XmlElement ? place : (item?.element ?? root)).start);
  }
  const value = { ...valuesOf(fields, refuse), packages: items.map((item) => item.value) };
  return { value, lineOf, names: ITEM_NAMES };
}

/** The parser skips a DTD, so it knows no entity but XML's own five, and fetches nothing. */
function parseRoot({ text, firstLine }: Source): XmlElement {
  if (text.length > MOST_CHARS) throw fault(`is XML, which is read only up to ${MOST_CHARS} characters`);
  try {
    return parseXml(text, { includeOffsets: true }).root as XmlElement;
  } catch (error) {
    if (error instanceof RangeError) throw fault("is nested too deep");
    if (!(error instanceof XmlError)) throw error;
    const cause = error.message.replace(/ \(line .*/s, "").slice(0, 200);
    throw fault(`is not valid XML: ${cause}`, firstLine + error.line - 1);
  }
}

function fieldsOf(element: XmlElement, names: Names, refuse: Refuse): Fields {
  const fields: Fields = new Map();
  const attributes = Object.entries(element.attributes).filter(([name]) => !name.startsWith("xmlns"));
  for (const [written, value] of [...attributes, ...childrenOf(element).map((child) => [child.name, child] as const)]) {
    const name = folded(ourName(written, names));
    if (fields.has(name)) refuse(`has <${written}> twice`, typeof value === "string" ? element : value);
    fields.set(name, value);
  }
  return fields;
}

function take(fields: Fields, name: string): XmlElement | undefined {
  const value = fields.get(name);
  return value instanceof XmlElement && fields.delete(name) ? value : undefined;
}

function valuesOf(fields: Fields, refuse: Refuse): Record<string, unknown> {
  const read = (name: string, field: XmlElement | string): unknown => {
    if (name === "assessment" && typeof field !== "string") {
      return Object.fromEntries([...fieldsOf(field, {}, refuse)].map(([label, it]) => [label, textOf(it, refuse)]));
    }
    if (!LISTS.has(name)) return textOf(field, refuse);
    const entries = typeof field === "string" ? [] : childrenOf(field);
    if (entries.length > 0) return entries.map((entry) => textOf(entry, refuse));
    const text = textOf(field, refuse);
    return name === "dependson" ? namesIn(text) : text === "" ? [] : [text];
  };
  return Object.fromEntries([...fields].map(([name, field]) => [name, read(name, field)]));
}

function textOf(field: XmlElement | string, refuse: Refuse): string {
  if (typeof field === "string") return field.trim();
  const [child] = childrenOf(field);
  if (child) refuse(`has <${child.name}> in <${field.name}>, which takes only text: write < as &lt;`, child);
  if (attribute(field, "encoding") !== "json") return field.text.trim();
  const text = readJson(field.text);
  return typeof text === "string" ? text : refuse(`has no JSON string in <${field.name}>`, field);
}
