import { beyondYamlBounds } from "@tutti/shared/yaml";
import { isMap, isNode, LineCounter, parseDocument } from "yaml";

/** `key` is in lower case, without dashes or underscores. `line` counts in the file as it was saved. */
export type Field = { key: string; value: unknown; line: number };

export type FrontMatter = {
  fields: Field[];
  body: string;
  /** The line of the opening `---`. */
  line: number;
  /** Why YAML refused it, in which case the fields were read line by line. */
  notYaml?: { line: number; cause: string };
};

export class LineError extends Error {
  readonly line: number;

  constructor(line: number, cause: string) {
    super(cause);
    this.line = line;
  }
}

const MOST_ALIASES = 10;

const isRule = (line: string | undefined): boolean => line?.trimEnd() === "---";
const keyOf = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");

/** Undefined for a text that has no front matter. */
export function readFrontMatter(text: string): FrontMatter | undefined {
  const lines = text.trimEnd().split(/\r\n?|\n/);
  const filledFrom = (start: number): number => lines.findIndex((line, at) => at >= start && line.trim() !== "");
  let opening = filledFrom(0);
  if (/^(```|~~~)/.test(lines[opening] ?? "")) {
    opening = filledFrom(opening + 1);
    if (/^(`{3,}|~{3,})$/.test(lines.at(-1) ?? "")) lines.pop();
  }
  if (/^(name|description|tools):/.test(lines[opening] ?? ""))
    throw new LineError(opening + 1, "the front matter has no opening ---");
  if (!isRule(lines[opening])) return undefined;
  const closing = lines.findIndex((line, at) => at > opening && isRule(line));
  const line = opening + 1;
  if (closing < 0) throw new LineError(line, "the front matter has no closing ---");
  const body = lines
    .slice(closing + 1)
    .join("\n")
    .trim();
  return { line, body, ...readFields(lines.slice(line, closing), line) };
}

function readFields(lines: string[], linesBefore: number): Pick<FrontMatter, "fields" | "notYaml"> {
  const byLine = (line: number, cause: string): Pick<FrontMatter, "fields" | "notYaml"> => ({
    fields: fieldsByLine(lines, linesBefore),
    notYaml: { line, cause },
  });
  const text = lines.join("\n");
  const beyond = beyondYamlBounds(text, MOST_ALIASES);
  if (beyond) return byLine(linesBefore + text.slice(0, beyond.offset).split("\n").length, `it ${beyond.cause}`);

  const lineCounter = new LineCounter();
  // Every scalar stays text. A repeated key is kept, so that both of its values count.
  const options = {
    lineCounter,
    schema: "failsafe",
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: "error",
  } as const;
  const document = parseDocument(text, options);
  const lineAt = (offset = 0): number => linesBefore + lineCounter.linePos(offset).line;
  const [error] = document.errors;
  if (error) return byLine(lineAt(error.pos[0]), error.message);
  if (!isMap(document.contents)) throw new LineError(linesBefore + 1, "the front matter has no `name: value` lines");

  const fields: Field[] = [];
  for (const { key, value } of document.contents.items) {
    const line = lineAt(isNode(key) ? key.range?.[0] : 0);
    try {
      fields.push({ key: keyOf(String(key)), value: isNode(value) ? value.toJS(document) : "", line });
    } catch (error) {
      // Text that starts with an asterisk parses as an alias, and fails only here.
      return byLine(line, (error as Error).message);
    }
  }
  return { fields };
}

/** A `key:` starts a field. Only indented lines and list items continue it, and no stray key joins a list of tools. */
function fieldsByLine(lines: string[], linesBefore: number): Field[] {
  const found: { key: string; parts: string[]; line: number }[] = [];
  let parts: string[] = [];
  for (const [index, text] of lines.entries()) {
    const [, key, rest = ""] = /^\s*([A-Za-z][\w-]*)[ \t]*:(.*)$/.exec(text) ?? [];
    const isIndented = /^\s/.test(text);
    // A ban counts wherever it stands.
    if (key && (!isIndented || keyOf(key) === "disallowedtools")) {
      parts = [rest];
      found.push({ key: keyOf(key), parts, line: linesBefore + index + 1 });
    } else if (key && found.at(-1)?.key.endsWith("tools")) parts = [];
    else if (isIndented || text.startsWith("-")) parts.push(text);
    else if (/^[^#]/.test(text)) parts = [];
  }
  return found.map(({ key, parts, line }) => {
    const joined = parts.map((part) => part.replace(/\s#.*/, "").trim()).join("\n");
    const value = joined.replace(/^[>|][+-]?\n/, "").trim();
    return { key, line, value: /^(["'])(.*)\1$/s.exec(value)?.[2] ?? value };
  });
}
