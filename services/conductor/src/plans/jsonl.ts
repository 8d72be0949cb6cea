import { LIMITS, type Plan } from "@tutti/contract";
import { fault, folded, isRecord, type Names, ourName, type Reading, type Source } from "./reading.ts";

const NAMES: Names = {
  id: "unit_slug",
  mergeOrder: "merge_order",
  review: "skeptic_strategy",
  dependsOn: "depends_on",
  objective: "description",
  acceptance: "acceptance_criteria",
  writes: "files_in_scope",
};

const UNIT_ROLE = "builder";

/** `whole` is the text as one JSON value, if it is one. */
export function looksLikeUnits({ text }: Source, whole: unknown): boolean {
  if (isRecord(whole)) return Object.keys(whole).some((key) => folded(key) === "unitslug");
  return /"unit_slug"\s*:/i.test(text);
}

/** A unit is a builder unless it names a `role`. One line may carry the rest of the plan, as `plan`. */
export function readUnits(source: Source, whole: unknown): Reading {
  const units = whole === undefined ? parseLines(source) : [{ unit: whole, line: source.firstLine }];
  let contract: { fields: object; line: number } | undefined;
  const packages = units.map(({ unit, line }) => {
    if (!isRecord(unit)) throw fault("has a unit that is not an object", line);
    const fields = new Map<string, unknown>();
    for (const [written, value] of Object.entries(unit)) {
      const name = ourName(written, NAMES);
      if (fields.has(name)) throw fault(`has "${NAMES[name]}" twice`, line);
      if (folded(name) !== "plan") fields.set(name, value);
      else if (contract || !isRecord(value) || "packages" in value) {
        throw fault('may have "plan" on one line, as an object without packages', line);
      } else contract = { fields: value, line };
    }
    return { ...unlessGiven(fields.keys(), "role", UNIT_ROLE), ...Object.fromEntries(fields) };
  });
  const { fields = {}, line } = contract ?? {};
  return {
    value: { ...unlessGiven(Object.keys(fields), "goal", "Complete every unit."), ...fields, packages },
    lineOf: ([field, index]) => (field === "packages" ? units[Number(index)]?.line : line),
    names: NAMES,
  };
}

const unlessGiven = (given: Iterable<string>, name: string, value: string): object =>
  [...given].some((key) => folded(key) === name) ? {} : { [name]: value };

function parseLines({ text, firstLine }: Source): { unit: unknown; line: number }[] {
  const units = [];
  for (const [index, written] of text.split("\n").entries()) {
    if (written.trim() === "") continue;
    const line = firstLine + index;
    if (units.length === LIMITS.planPackages) throw fault(`has more than ${LIMITS.planPackages} units`, line);
    try {
      units.push({ unit: JSON.parse(written), line });
    } catch (error) {
      throw fault(
        `needs one unit on each line, and this line is not JSON: ${(error as Error).message.replace(/ \(line .*/, "")}`,
        line,
      );
    }
  }
  return units;
}

export function printUnits({ packages, ...contract }: Plan): string {
  const lines = packages.map(({ id, role, dependsOn = [], ...rest }, index) => {
    const fields = Object.entries({ id, dependsOn, ...rest }).map(([name, value]) => [NAMES[name] ?? name, value]);
    const ours = { role: role === UNIT_ROLE ? undefined : role, plan: index === 0 ? contract : undefined };
    return `${JSON.stringify({ ...Object.fromEntries(fields), ...ours })}\n`;
  });
  return lines.join("");
}
