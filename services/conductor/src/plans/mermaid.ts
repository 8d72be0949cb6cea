import type { Plan } from "@tutti/contract";

const MOST_LABEL_CHARACTERS = 80;

/** Anything that Mermaid, HTML or Markdown might act on becomes a character code. */
function label(text: string): string {
  const line = text.replace(/[\s\p{C}]+/gu, " ").trim();
  const short = line.length > MOST_LABEL_CHARACTERS ? `${line.slice(0, MOST_LABEL_CHARACTERS).toWellFormed()}…` : line;
  return short.replace(/[^\p{L}\p{N} .,/-]|(?<=direction) /gu, (character) => `#${character.codePointAt(0)};`) || " ";
}

/** Nodes and groups are named by number, so no id can be taken for a keyword. */
export function printMermaid({ packages }: Plan): string {
  const nodes = new Map(packages.map(({ id }, index) => [id, `p${index}`]));
  const groups = new Map<string | undefined, string[]>();
  for (const [index, { id, role, objective, group, forEach, items }] of packages.entries()) {
    if (!groups.has(group)) groups.set(group, []);
    const sweep = forEach ?? items?.join(", ");
    const lines = [`${label(id)} (${label(role)})`, label(objective), ...(sweep ? [`for each: ${label(sweep)}`] : [])];
    groups.get(group)?.push(`p${index}["${lines.join("<br>")}"]`);
  }
  const boxes = [...groups].flatMap(([group, lines], index) =>
    group === undefined ? lines : [`subgraph g${index}["${label(group)}"]`, ...lines.map((line) => `  ${line}`), "end"],
  );
  const arrows = packages.flatMap(({ dependsOn = [] }, index) =>
    dependsOn.filter((input) => nodes.has(input)).map((input) => `${nodes.get(input)} --> p${index}`),
  );
  return `flowchart TD\n${[...boxes, ...arrows].map((line) => `  ${line}\n`).join("")}`;
}
