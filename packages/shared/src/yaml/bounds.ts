import { LIMITS } from "@tutti/contract";
import { CST, Lexer, Parser } from "yaml";

const MOST_TOKENS = 150_000;

/**
 * Why a text must not be given to the YAML library, and where. It recurses until the stack is full, which can abort the
 * process, and it searches the whole document for each alias. Its lexer and parser do neither.
 */
export function beyondYamlBounds(text: string, mostAliases: number): { cause: string; offset: number } | undefined {
  const parser = new Parser();
  let tokens = 0;
  let aliases = 0;
  let previous = "";
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    Array.from(parser.next(lexeme));
    const type = previous === CST.SCALAR ? "scalar" : CST.tokenType(lexeme);
    previous = lexeme;
    if (parser.stack.length > LIMITS.nesting) return { cause: `is nested more than ${LIMITS.nesting} deep`, offset };
    if (++tokens > MOST_TOKENS) return { cause: `has more than ${MOST_TOKENS} YAML tokens`, offset };
    if ((type === "alias" || type === "anchor") && ++aliases > mostAliases)
      return { cause: `has more than ${mostAliases} anchors and aliases`, offset };
  }
  return undefined;
}
