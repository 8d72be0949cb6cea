import type { Plan, WorkPackage } from "@tutti/contract";

const heading = (name: string): string =>
  name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());

/** Further lines of a value stay behind a bar, where they cannot pass for a field or a package. */
const entry = (start: string, text: string, indent: string): string =>
  `${indent}${start}${text.trim().replace(/\r\n?|\n/g, `\n${indent}  | `)}`;

/** Every field is shown, since a person may approve the plan on this alone. */
function fieldLines(fields: object, indent: string): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (typeof value !== "object") {
      return entry(`${heading(name)}: `, typeof value === "boolean" ? (value ? "yes" : "no") : String(value), indent);
    }
    const lines = Array.isArray(value)
      ? value.map((item) => entry("- ", item, `${indent}  `))
      : fieldLines(value, `${indent}  `);
    return lines.length === 0 ? [] : [`${indent}${heading(name)}:`, ...lines];
  });
}

const packageLines = ({ id, role, ...rest }: WorkPackage, index: number): string[] => [
  "",
  entry(`${index + 1}. `, `${id} (${role})`, ""),
  ...fieldLines(rest, "   "),
];

export const printText = ({ packages, ...contract }: Plan): string =>
  `${[...fieldLines(contract, ""), ...packages.flatMap(packageLines)].join("\n")}\n`;
