import { anyOf, WORKER_ROLES } from "@tutti/shared/protocol";

export type Mask = (text: string) => string;

/** What must not show of a run, and the names that are the user's or the project's too, and so are no secret. */
export type Routing = { packages: string[]; roles: string[]; models: string[]; known: readonly string[] };

const HIDDEN = "[…]";
const TEAM = [...WORKER_ROLES, "lead", "verifier", "worker", "agent", "subagent"];
const LABEL = `(?:${TEAM.join("|")}|package|unit)`;
const HAS_TOLD = "(?= (?:has |have |also )?(?:found|said|says|reported|confirmed|concluded|noted)\\b)";
const CODE = /^ {0,3}(?:```|~~~)[\s\S]*?(?:^ {0,3}(?:```|~~~)|$(?![\s\S]))|`[^`\n]+`/.source;

const isCoined = (name: string): boolean => !/^(\p{L}+|\d+)$/u.test(name);

const QUOTE = /(?:["'`]|\*\*)/.source;
const quotedOrNot = (name: string): string => `(?:${QUOTE}${name}${QUOTE}|${name})`;

/** The words of a text that could be taken for routing: roles, and names such as `rate-limiter` or `vendor/model-9`. */
export function namesIn(text: string): string[] {
  const words = [...new Set(text.toLowerCase().match(/[\p{L}\d]+(?:[-_./:][\p{L}\d]+){0,20}/gu))];
  const parts = words.flatMap((word) => [word, ...word.split("/").flatMap((part) => [part, part.split(".")[0] ?? ""])]);
  const isName = (word: string): boolean => word.length <= 100 && (isCoined(word) || TEAM.includes(word));
  return [...new Set(parts.map((word) => (TEAM.includes(word.slice(0, -1)) ? word.slice(0, -1) : word)))].filter(
    isName,
  );
}

/** Code stays as it is, and so does a path or an address that holds a name. */
function maskFor(uses: string[]): Mask {
  const pattern = new RegExp(`(?<![\\w/.-])(${uses.join("|")})(?![\\w/-]|\\.\\w)|${CODE}`, "gim");
  return (text) => text.replace(pattern, (whole, use) => (use ? HIDDEN : whole));
}

/** The ways of writing that can only be about the team. */
function plainUses({ packages, roles, models, known }: Routing): { uses: string[]; coined: string } {
  const isSecret = (name: string): boolean => !known.includes(name.toLowerCase());
  const id = anyOf(packages);
  const coined = anyOf([...packages, ...roles, ...models].filter(isCoined).filter(isSecret));
  const role = anyOf(roles.filter(isSecret));
  const uses = [
    `@report/${id}`,
    `(?<=the )report of ${quotedOrNot(id)}(?:(?! \\w)|${HAS_TOLD})`,
    `subagent ${quotedOrNot(id)}`,
    `${role} (?:"${id}"|\`${id}\`)`,
    `(?:the )?${LABEL} ${quotedOrNot(coined)}`,
    `(?:the )?${quotedOrNot(coined)}(?:(?: ${LABEL}|'s)? report| ${LABEL})`,
    `(?<=according to |(?:found|reported|confirmed) by )${quotedOrNot(coined)}`,
    `(?<=\\b(?:I am|I'm|I run on|I ran on|I used) )${quotedOrNot(anyOf(models))}`,
    `${quotedOrNot(coined)}${HAS_TOLD}`,
    `(?:the|my|our|an?|one|another|both|two|three) ${role}s?(?:${HAS_TOLD}|'s (?:report|findings))`,
    `my (?:${role}|subagent)s?`,
    anyOf(models.filter((model) => model.includes("/")).filter(isSecret)),
  ];
  return { uses, coined };
}

/**
 * For the answer and for questions, which are written for the caller. A package may well be named after its subject, as
 * `error-handling` is, so a name goes only where the sentence uses it for a member of the team.
 */
export const ownWordsMask = (routing: Routing): Mask => maskFor(plainUses(routing).uses);

/** For notes about the work, such as findings and gaps. Here a coined name goes wherever it stands. */
export function notesMask(routing: Routing): Mask {
  const { uses, coined } = plainUses(routing);
  const name = anyOf([...routing.packages, ...routing.roles].filter((name) => !routing.known.includes(name)));
  return maskFor([
    ...uses,
    `(?:${LABEL}|report of) ${quotedOrNot(name)}`,
    `${name}(?:'s)? (?:report|worker|agent)`,
    `the ${anyOf(TEAM.filter((role) => !routing.known.includes(role)))}(?:(?='s| reports)|${HAS_TOLD})`,
    `"${name}"`,
    quotedOrNot(coined),
  ]);
}
