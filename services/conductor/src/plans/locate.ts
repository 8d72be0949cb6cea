import { Plan } from "@tutti/contract";
import { fault, lineAt, type Source } from "./reading.ts";

type Syntax = "xml" | "json" | "yaml";
type Start = { syntax: Syntax; at: number };

const STARTS: [Syntax, RegExp][] = [
  ["xml", /<(?:\?xml|!doctype|orchestration_plan)\b/i],
  // A line that has lost its opening brace is a fault in the plan, and not a sentence before it.
  ["json", /^[ \t]*(?:\{|"\w+":.*\}[ \t]*$)|\{[ \t]*(?:"|$)/m],
  ["yaml", /^(?![ \t]*(?:plan|note):)[ \t]*(?:---[ \t]*$|["']?[\w-]+["']?[ \t]*:(?:\s|$))/im],
];

const XML_END = /<\/orchestration_plan\s*>/gi;
/** It begins with a letter, which keeps it apart from a line of JSON or an indented one of YAML. */
const SENTENCE = { json: /^\p{L}[^{}]*$/u, yaml: /^\p{L}(?![\w-]*[ \t]*:).*[.!?]\s*$/u };

function firstStart(text: string): Start | undefined {
  const starts = STARTS.map(([syntax, pattern]) => ({ syntax, at: text.search(pattern) }));
  return starts.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at)[0];
}

const PART_OF_A_PLAN = new RegExp(`^[ \\t]*(?:${Object.keys(Plan.shape).join("|")})\\b|unit_slug"`);

/** Finds the plan in a text that may have a code fence and sentences around it. */
export function locatePlan(saved: string): Source & { syntax: Syntax } {
  const text = withFenceAtMargin(saved.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n"));
  const source = findIn(text);
  const lastLine = source.firstLine + source.text.trimEnd().split("\n").length - 1;
  for (const [index, line] of text.split("\n").entries()) {
    const isLeftOut = index + 1 < source.firstLine || index + 1 > lastLine;
    if (isLeftOut && PART_OF_A_PLAN.test(line))
      throw fault("has a line that seems to be part of it, but cannot be read as one", index + 1);
  }
  return source;
}

/** Only a fence before the plan counts: an indented one within it is part of a text. */
function withFenceAtMargin(text: string): string {
  const fence = /^([ \t]+)(?:```|~~~)/m.exec(text);
  if (!fence || fence.index > (firstStart(text)?.at ?? 0)) return text;
  const [, indent = ""] = fence;
  return text
    .split("\n")
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
    .join("\n");
}

function findIn(text: string): Source & { syntax: Syntax } {
  const lineOf = (offset: number): number => lineAt({ text, firstLine: 1 }, offset);
  const bare = firstStart(text) ?? { syntax: "yaml", at: 0 };
  // Only XML can hold a fence of its own at the start of a line.
  const [fenced, second] = bare.syntax === "xml" ? [] : fencedPlans(text);
  const { syntax, at } = fenced ?? bare;
  if (second && syntax !== "xml") throw fault("has a second block that may be a plan: keep one", lineOf(second.at));

  const firstLine = lineOf(at);
  if (syntax === "xml") {
    let end = text.length;
    for (const match of text.matchAll(XML_END)) end = match.index + match[0].length;
    return { syntax, firstLine, text: text.slice(at, end) };
  }
  return { syntax, firstLine, text: fenced ? text.slice(at, fenced.end) : withoutLastWords(text.slice(at), syntax) };
}

function* fencedPlans(text: string): Iterable<Start & { end: number }> {
  const blocks = /^(```+|~~~+)(?![`~])[^`\n]*\n/gm;
  for (let opening = blocks.exec(text); opening; opening = blocks.exec(text)) {
    const from = blocks.lastIndex;
    const closing = text.indexOf(`\n${opening[1]?.slice(0, 3)}`, from - 1);
    const end = closing === -1 ? text.length : closing + 1;
    const start = firstStart(text.slice(from, end));
    if (start) yield { syntax: start.syntax, at: from + start.at, end };
    blocks.lastIndex = end + 1;
  }
}

function withoutLastWords(text: string, syntax: "json" | "yaml"): string {
  const lines = text.split("\n");
  const last = lines.findLastIndex((line) => line.trim() !== "" && !SENTENCE[syntax].test(line));
  const words = lines.findIndex((line, index) => index > last && line.trim() !== "");
  return words === -1 ? text : `${lines.slice(0, words).join("\n")}\n`;
}
