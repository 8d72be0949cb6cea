import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  parseDocument,
  type SchemaOptions,
  visit,
  type Node as YamlNode,
} from "yaml";
import { beyondYamlBounds } from "./bounds.ts";

/** Reading YAML holds the event loop for about a second for each megabyte. */
export const MOST_YAML_CHARS = 500_000;
const MOST_ALIASES = 100;

/** `malformed`: it is not YAML at all. Otherwise it is YAML that Tutti does not take. */
export type YamlFault = { cause: string; offset: number; malformed?: true };

/** One document whose values are quick to build, or why there is none. */
export function boundedDocument(text: string, schema: SchemaOptions): { document: Document } | YamlFault {
  if (text.length > MOST_YAML_CHARS) return { cause: `has more than ${MOST_YAML_CHARS} characters`, offset: 0 };
  const beyond = beyondYamlBounds(text, MOST_ALIASES);
  if (beyond) return beyond;
  // The library's check of keys is quadratic, and its pretty errors quote the text, which may hold a secret.
  const document = parseDocument(text, { ...schema, uniqueKeys: false, prettyErrors: false, logLevel: "error" });
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") return { cause: "has a second document: keep one", offset: error.pos[0] };
  if (!error) return faultOfNames(document) ?? { document };
  return { cause: error.message.slice(0, 200), offset: Math.min(error.pos[0], text.trimEnd().length), malformed: true };
}

/** The first alias that is unknown or could multiply, or key that is repeated. */
function faultOfNames(document: Document): YamlFault | undefined {
  let fault: YamlFault | undefined;
  const refuse = (cause: string, { range }: YamlNode, malformed?: true): symbol => {
    fault = { cause, offset: range?.[0] ?? 0, malformed };
    return visit.BREAK;
  };
  const anchors = new Set<string>();
  visit(document, {
    Value(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      const seen = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) return refuse(`${JSON.stringify(key.value)} is given twice`, key, true);
        seen.add(key.value);
      }
    },
    Alias(_, alias, holders) {
      if (!anchors.has(alias.source))
        return refuse(`*${alias.source.slice(0, 100)} is no alias: put text that starts with * in quotes`, alias, true);
      if (holders.some((holder) => isNode(holder) && holder.anchor))
        return refuse("has an alias within an anchor: write it out", alias);
    },
  });
  return fault;
}

/** Where the entry at `path` starts, or else the nearest thing that holds it. `spelt` makes keys comparable. */
export function offsetIn(
  document: Document,
  path: readonly PropertyKey[],
  spelt: (key: PropertyKey) => string,
): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => spelt(String(key)) === spelt(step)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const place = pair?.key ?? node;
    if (isNode(place)) offset = place.range?.[0] ?? offset;
  }
  return offset;
}
