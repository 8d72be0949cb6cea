import { LIMITS } from "@tutti/contract";

export type Pattern = {
  line: RegExp;
  /** Rules a whole file out in one pass, which is several times quicker than going line by line. */
  file?: RegExp;
};

const ESCAPES_AND_GROUP_NAMES = /\\(?:[pPu]\{[\w=]*\}|u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2}|k<\w+>|c[A-Z]|.)|\(\?<\w+>/gs;
/** Unicode mode refuses common loose spellings such as `\-` and `foo{`, so it is used only where it is needed. */
const NEEDS_UNICODE = /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u;
/** Anything that could match, or look, past the end of a line. */
const MAY_CROSS_LINES = /[[\r\n]|\(\?[^:]|\\(?![wdbBS])\w/;

export function compilePattern(typed: string): Pattern | { error: string } {
  if (typed.length > LIMITS.shortTextChars) {
    return { error: `The pattern is longer than ${LIMITS.shortTextChars} characters. Search for a part of it.` };
  }
  const source = typed.replace(/^\(\?i\)/, "");
  const ignoresCase = source !== typed || !/\p{Lu}/u.test(source.replace(ESCAPES_AND_GROUP_NAMES, ""));
  const flags = `${ignoresCase ? "i" : ""}${NEEDS_UNICODE.test(source) ? "u" : ""}`;
  try {
    const line = new RegExp(source, flags);
    return MAY_CROSS_LINES.test(source) ? { line } : { line, file: new RegExp(source, `${flags}m`) };
  } catch (error) {
    const advice = "To match any of ( ) [ ] { } . * + ? | ^ $ \\ as it is, put a backslash before it.";
    return { error: `The pattern is not a valid JavaScript regular expression: ${causeOf(error)}. ${advice}` };
  }
}

/** V8 quotes the whole pattern before the cause. */
export const causeOf = (error: unknown): string => (error as Error).message.replace(/^.*: /s, "");
