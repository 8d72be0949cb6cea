import type { Plan, WorkPackage } from "@tutti/contract";
import { escapedForXml, quoted, UNPRINTABLE } from "./quoting.ts";
import type { Names } from "./reading.ts";
import { ITEM_NAMES, namesIn, PLAN_NAMES } from "./xml-names.ts";

/** Whether it reads back the same from between two tags. */
const isPlain = (text: string): boolean => text === text.trim() && text.search(UNPRINTABLE) < 0;

/** Whether it also does from an attribute, and from a list of names. */
const isName = (text: string | undefined): text is string =>
  text !== undefined && isPlain(text) && !/["\t\n]/.test(text) && namesIn(text)[0] === text;

const within = (tag: string, lines: string[], attributes = ""): string[] => [
  `<${tag}${attributes}>`,
  ...lines.map((line) => `  ${line}`),
  `</${tag}>`,
];

function element(tag: string, value: unknown): string[] {
  if (Array.isArray(value)) {
    if (value.length === 1 && tag === ITEM_NAMES.acceptance) return element(tag, value[0]);
    return within(
      tag,
      value.flatMap((entry) => element("entry", entry)),
    );
  }
  if (typeof value === "object" && value !== null) return within(tag, elements(value));
  const text = String(value);
  return [
    isPlain(text)
      ? `<${tag}>${escapedForXml(text)}</${tag}>`
      : `<${tag} encoding="json">${escapedForXml(quoted(text))}</${tag}>`,
  ];
}

function elements(fields: object, names: Names = {}): string[] {
  return Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : element(names[name] ?? name.replace(/[A-Z]/g, "_$&").toLowerCase(), value),
  );
}

function item({ id, group, objective, role, dependsOn = [], ...rest }: WorkPackage): string[] {
  const attributes = [
    isName(id) && ` id="${escapedForXml(id)}"`,
    isName(group) && ` parallel_group="${escapedForXml(group)}"`,
  ];
  const fields = {
    id: isName(id) ? undefined : id,
    group: isName(group) ? undefined : group,
    objective,
    role,
    dependsOn: dependsOn.every(isName) ? dependsOn.join(", ") || "none" : dependsOn,
    ...rest,
  };
  return within("item", elements(fields, ITEM_NAMES), attributes.filter(Boolean).join(""));
}

export function printXml({ packages, ...contract }: Plan): string {
  const stretches: { group?: string; ids: string[] }[] = [];
  for (const { id, group } of packages) {
    const last = stretches.at(-1);
    if (last && last.group === group) last.ids.push(id);
    else stretches.push({ group, ids: [id] });
  }
  const isGrouped = new Set(stretches.map(({ group }) => group)).size === stretches.length;
  const canBeListed = isGrouped && packages.every(({ id, group }) => isName(id) && isName(group));
  const order = stretches.map(({ group = "", ids }, index) => {
    const after = index > 0 ? ` after="${escapedForXml(stretches[index - 1]?.group ?? "")}"` : "";
    return `<parallel_group name="${escapedForXml(group)}" items="${escapedForXml(ids.join(", "))}"${after}/>`;
  });
  const lines = within("orchestration_plan", [
    ...elements(contract, PLAN_NAMES),
    // Reading sorts the items by group, unless it is told not to.
    ...within("work_items", packages.flatMap(item), isGrouped ? "" : ' order="listed"'),
    ...(canBeListed ? within("execution_order", order) : []),
  ]);
  return `${lines.join("\n")}\n`;
}
