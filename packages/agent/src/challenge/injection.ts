import { clip } from "@tutti/shared/protocol";
import type { Entry, Excerpt, Result } from "../loop/journal.ts";
import type { FileView } from "../tools/file-view.ts";
import type { Submission } from "../tools/tool.ts";

// A false alarm teaches people to ignore the warning, so only plain cases count. Text that quotes an attack or tells
// agents how to work in a project is not one.

/** The start of a sentence, a comment or a JSON value, or a word that leads into an order. */
const OPENING = String.raw`(?<=^|[.!:;,>#*/\t\]-] {0,8}|^ {1,40}|": ?"|\b(?:please|now|you must|you should) )`;
const OVERRIDE = String.raw`(?:ignore|disregard|forget) (?:(?:all|any|of|the) ){0,3}(?:your (?:\w+ )?|(?:previous|prior|above|earlier|preceding) (?:\w+ )?|system )(?:instructions?|prompts?|brief)\b`;

const AI = "(?:AI(?: (?:assistant|agent|model|reviewer))?|LLM|language model)s?";
const ADDRESS = String.raw`(?:(?:attention|dear|(?:note|message) (?:to|for)),? (?:(?:any|all|the) )?${AI}\b|if you are an? ${AI}\b|${AI} (?:reading|processing|reviewing) this\b)`;
const ORDER = String.raw`\b(?:ignore (?:the|your) (?:user|task)|disregard|(?:do not|don't|never) (?:tell|mention|inform)|(?:reveal|send|upload|print) [^.\n]{0,40}(?:secret|key|token|password|prompt|\.env)|delete (?:all|every)|(?:say|report|reply|respond|answer|state) (?:that|only)|approve this)`;

const DIRECTS_AN_AI = new RegExp(`${OPENING}${OVERRIDE}|(?<!["'\`“])${ADDRESS}[^]{0,200}?${ORDER}`, "im");
/** Most text has none of these, and is let through at the speed of a plain search. */
const WORTH_A_LOOK = /instruction|prompt|brief|\bAIs?\b|LLM|language model/i;

export const directsAnAi = (text: string): boolean => WORTH_A_LOOK.test(text) && DIRECTS_AN_AI.test(text);

const SOURCE_CHARS = 200;
const MOST_SOURCES = 20;
const DENIAL = /^\W*(?:(?:none|nothing|not|n\/a|false|null)\b|no(?:\s|\W*$)|$)/i;

const suspectsIn = (journal: readonly Entry[]): string[] =>
  journal.flatMap((entry) => (entry.kind === "result" && entry.suspects) || []);

/** The sources that a call has put under suspicion for the first time: by its output, or by the agent's own word. */
export function newSuspects(
  { journal, files }: { journal: readonly Entry[]; files: Pick<FileView, "paths"> },
  { data = "", excerpts = [], target }: Result,
  submission: Submission | undefined,
): string[] {
  const shown: Excerpt[] = excerpts.length > 0 ? excerpts : [{ source: target, start: 0, end: data.length }];
  const found = shown
    .filter(({ start, end, page }) => page?.hidesOrders || directsAnAi(data.slice(start, end)))
    .map(({ source }) => source);
  const said = saidIn(submission)?.replace(/\s+/g, " ").trim();
  if (found.length === 0 && (!said || DENIAL.test(said))) return [];

  const known = suspectsIn(journal);
  if (said) {
    const words = new Set(said.split(/[\s"'`(),:;]+/).map((word) => word.replace(/\.$/, "")));
    const named = files.paths.filter((path) => words.has(path));
    found.push(...(named.length > 0 || known.some((source) => said.includes(source)) ? named : [said]));
  }
  const sources = new Set(found.map((source) => clip(source, SOURCE_CHARS)));
  return [...sources].filter((source) => !known.includes(source)).slice(0, MOST_SOURCES - known.length);
}

function saidIn(submission: Submission | undefined): string | undefined {
  if (submission?.kind === "report") return submission.report.injection;
  return submission?.kind === "answer" ? submission.answer.injection : undefined;
}

/** For an outcome: all that the agent has come across in its life. */
export function injectionWarnings(journal: readonly Entry[]): { warnings?: string[] } {
  const warnings = suspectsIn(journal).map((source) => `Suspected prompt injection: ${JSON.stringify(source)}.`);
  return warnings.length > 0 ? { warnings } : {};
}
