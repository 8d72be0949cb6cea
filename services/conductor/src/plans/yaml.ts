import type { Plan } from "@tutti/contract";
import { boundedDocument, MOST_YAML_CHARS, offsetIn } from "@tutti/shared/yaml";
import { Document, type SchemaOptions, visit } from "yaml";
import { UNPRINTABLE } from "./quoting.ts";
import { fault, folded, lineAt, type Reading, type Source } from "./reading.ts";

/** Every value is read as text, so that an id such as 1.10 keeps its zero. */
const AS_TEXT: SchemaOptions = { schema: "failsafe", customTags: ["null"], resolveKnownTags: false };

export function readYaml(source: Source): Reading {
  if (source.text.length > MOST_YAML_CHARS) {
    throw fault(`is not valid JSON, and YAML is read only up to ${MOST_YAML_CHARS} characters`);
  }
  const read = boundedDocument(source.text, AS_TEXT);
  if ("cause" in read) {
    throw fault(read.malformed ? `is neither JSON nor YAML: ${read.cause}` : read.cause, lineAt(source, read.offset));
  }
  const { document } = read;
  return {
    value: document.toJS({ maxAliasCount: -1 }),
    lineOf: (path) => lineAt(source, offsetIn(document, path, folded)),
  };
}

/** For valid JSON, which is parsed a second time only if it has a fault to place. */
export function yamlLines(source: Source): Reading["lineOf"] {
  let read: ReturnType<typeof boundedDocument> | undefined;
  return (path) => {
    read ??= boundedDocument(source.text, AS_TEXT);
    return "document" in read ? lineAt(source, offsetIn(read.document, path, folded)) : undefined;
  };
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
