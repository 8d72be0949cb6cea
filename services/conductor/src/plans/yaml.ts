import type { Plan } from "@tutti/contract";
import { Document, isMap, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import { beyondYamlBounds } from "../intake/yaml-bounds.ts";
import { UNPRINTABLE } from "./quoting.ts";
import { fault, folded, lineAt, type Path, type Reading, type Source } from "./reading.ts";

/** Reading YAML holds the event loop for about a second for each megabyte. */
const MOST_CHARS = 500_000;
const MOST_ALIASES = 100;

/** Every value is read as text, so that an id such as 1.10 keeps its zero. The library's check of keys is quadratic. */
const parse = (text: string): Document =>
  parseDocument(text, {
    schema: "failsafe",
    customTags: ["null"],
    resolveKnownTags: false,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });

export function readYaml(source: Source): Reading {
  if (source.text.length > MOST_CHARS) {
    throw fault(`is not valid JSON, and YAML is read only up to ${MOST_CHARS} characters`);
  }
  const beyond = beyondYamlBounds(source.text, MOST_ALIASES);
  if (beyond) throw fault(beyond.cause, lineAt(source, beyond.offset));
  const document = parse(source.text);
  const refuse = (cause: string, offset?: number): never => {
    throw fault(`is neither JSON nor YAML: ${cause}`, offset === undefined ? undefined : lineAt(source, offset));
  };
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") throw fault("has a second document: keep one", lineAt(source, error.pos[0]));
  if (error) refuse(error.message.slice(0, 200), Math.min(error.pos[0], source.text.trimEnd().length));
  const anchors = new Set<string>();
  visit(document, {
    Value(_, { anchor }) {
      if (anchor) anchors.add(anchor);
    },
    Alias(_, { source: name, range }, holders) {
      if (!anchors.has(name))
        refuse(`*${name.slice(0, 100)} is no alias: put text that starts with * in quotes`, range?.[0]);
      // Only these can multiply.
      if (holders.some((holder) => isNode(holder) && holder.anchor))
        throw fault("has an alias within an anchor: write it out", lineAt(source, range?.[0] ?? 0));
    },
    Map(_, { items, anchor }) {
      if (anchor) anchors.add(anchor);
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) refuse(`${JSON.stringify(key.value)} is given twice`, key.range?.[0]);
        seen.add(key.value);
      }
    },
  });
  return { value: document.toJS({ maxAliasCount: -1 }), lineOf: (path) => lineIn(document, source, path) };
}

/** For valid JSON, which is parsed a second time only if it has a fault to place. */
export function yamlLines(source: Source): Reading["lineOf"] {
  const { text } = source;
  let document: Document | false | undefined;
  return (path) => {
    document ??= text.length <= MOST_CHARS && !beyondYamlBounds(text, MOST_ALIASES) && parse(text);
    return document ? lineIn(document, source, path) : undefined;
  };
}

function lineIn(document: Document, source: Source, path: Path): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => folded(String(key)) === folded(step)) : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    const place = pair?.key ?? node;
    if (isNode(place)) offset = place.range?.[0] ?? offset;
  }
  return lineAt(source, offset);
}

export function printYaml(plan: Plan): string {
  const document = new Document(plan, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      const text = String(scalar.value);
      // Only double quotes have escapes, and keep white space at the edges whatever follows them.
      if (text.search(UNPRINTABLE) >= 0 || text !== text.trim()) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
}
