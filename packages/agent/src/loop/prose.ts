import { isObject, readJson } from "../tools/arguments.ts";
import type { Call } from "./journal.ts";

type PrintedCall = Omit<Call, "id">;

const POINTER =
  /^(please )?(see|refer to|as (stated|said|shown|noted|described)( in)?) (my |the )?(\w+ )?(previous|earlier|last|prior|above)( (message|reply|response|answer|report))?( above)?\W*$/i;

/** Empty, or only a pointer to a message that its reader will never see. */
export const isHollow = (text: string): boolean => text.trim() === "" || POINTER.test(text.trim());

/** Some servers leave a model's reasoning in its text. */
export const withoutThinking = (text: string): string => text.replace(/^\s*<think>.*?(<\/think>|$)/s, "").trim();

/**
 * The calls that a model printed instead of making. The text must be those calls and nothing else, so that prose that
 * quotes one runs nothing. A plan or report may have a sentence before it: handing one in runs nothing either.
 */
export function printedCalls(text: string, offered: readonly string[]): PrintedCall[] | undefined {
  const whole = readJson(text);
  const fence = whole === undefined ? /^([^`]{0,300})```(?:json)?[ \t]*\r?\n(.*)```$/is.exec(text) : undefined;
  const json = fence ? readJson(fence[2] ?? "") : whole;
  const submission = bareSubmission(json, offered);
  if (submission) return [submission];
  if (json !== undefined) return fence?.[1]?.trim() ? undefined : allOrNone([json].flat().map(jsonCall));

  const [before, ...blocks] = text.split("<tool_call>");
  if (before !== "") return undefined;
  return allOrNone(blocks.map((block) => taggedCall(block.trim())));
}

/** Text that ends in a call that could not be recovered. It is never an answer. */
export function endsInPrintedCall(text: string, offered: readonly string[]): boolean {
  const outsideFences = text.split("```").filter((_, index) => index % 2 === 0);
  if (/<\/(tool_call|function)>$/.test(text)) return true;
  if (outsideFences.some((part) => /^[ \t]*(<tool_call>|<function=|\[TOOL_CALLS\])/m.test(part))) return true;
  const named = [...text.matchAll(/\{\s*"name"\s*:\s*"(\w+)"\s*,\s*"(arguments|parameters)"/g)].at(-1);
  if (!named) return false;
  return named.index === 0 || (offered.includes(named[1] ?? "") && /\}\s*(```)?$/.test(text));
}

function allOrNone(calls: (PrintedCall | undefined)[]): PrintedCall[] | undefined {
  return calls.length > 0 && calls.every((call) => call !== undefined) ? calls : undefined;
}

const TOOL_NAME = /^[\w-]{1,64}$/;

function jsonCall(value: unknown): PrintedCall | undefined {
  if (!isObject(value) || typeof value.name !== "string" || !TOOL_NAME.test(value.name)) return undefined;
  const given = value.arguments ?? value.parameters;
  const input = typeof given === "string" ? readJson(given) : given;
  return isObject(input) ? { name: value.name, input } : undefined;
}

function taggedCall(block: string): PrintedCall | undefined {
  if (!block.endsWith("</tool_call>")) return undefined;
  const body = block.slice(0, -"</tool_call>".length).trim();
  const [, name, rest] = /^<function=([\w-]{1,64})>(.*)<\/function>$/s.exec(body) ?? [];
  if (!name) return jsonCall(readJson(body));
  const parameters = (rest ?? "").split("</parameter>").flatMap((part) => {
    const [, field, value] = /^\s*<parameter=(\w+)>\n?(.*)$/s.exec(part) ?? [];
    return field ? [[field, value?.replace(/\n$/, "")]] : [];
  });
  return { name, input: Object.fromEntries(parameters) };
}

/** An answer is not guessed at, since the user may have asked for JSON. Nor is a verdict, ever. */
function bareSubmission(input: unknown, offered: readonly string[]): PrintedCall | undefined {
  if (!isObject(input)) return undefined;
  const isPlan = "goal" in input && "packages" in input;
  const name = isPlan ? "submit_plan" : "status" in input && "result" in input ? "submit_report" : "";
  return offered.includes(name) ? { name, input } : undefined;
}
