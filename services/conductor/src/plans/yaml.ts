import type { Plan } from "@tutti/contract";
import { Document, isMap, isNode, isScalar, isSeq, parseDocument, visit } from "yaml";
import { UNPRINTABLE } from "./quoting.ts";
import { fault, folded, lineAt, type Path, type Reading, type Source } from "./reading.ts";

/** Reading YAML holds the event loop for about a second for each megabyte. */
const MOST_CHARS = 500_000;

/** Every value is read as text, so that an id such as 1.10 keeps its zero. The library's check of keys is quadratic. */
const parse = (text: string): Document =>
  parseDocument(text, {
    schema: "failsafe",
    customTags: ["null"],
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
  });

export function readYaml(source: Source): Reading {
  if (source.text.length > MOST_CHARS) {
    throw fault(`is not valid JSON, and YAML is read only up to ${MOST_CHARS} characters`);
  }
  const document = parse(source.text);
  const refuse = (cause: string, offset?: number): never => {
    throw fault(`is neither JSON nor YAML: ${cause}`, offset === undefined ? undefined : lineAt(source, offset));
  };
  const [error] = document.errors;
  if (error) refuse(error.message, Math.min(error.pos[0], source.text.trimEnd().length));
  visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value)) refuse(`${JSON.stringify(key.value)} is given twice`, key.range?.[0]);
        seen.add(key.value);
      }
    },
  });
  try {
    return { value: document.toJS(), lineOf: (path) => lineIn(document, source, path) };
  } catch (cause) {
    return refuse((cause as Error).message);
  }
}

/** For valid JSON, which is parsed a second time only if it has a fault to place. */
export function yamlLines(source: Source): Reading["lineOf"] {
  let document: Document | undefined;
  return (path) => {
    if (source.text.length > MOST_CHARS) return undefined;
    document ??= parse(source.text);
    return lineIn(document, source, path);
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
