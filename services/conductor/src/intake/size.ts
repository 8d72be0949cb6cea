import { InputError, LIMITS } from "@tutti/contract";

/** Refuses a value that is too large or too deep to be worth validating, since validation visits all of it. */
export function checkSize(root: unknown, field: string, mostValues: number = LIMITS.requestValues): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > mostValues) throw InputError.at(field, `has more than ${mostValues} values`, "too_large");
    if (typeof value !== "object" || value === null) return;
    if (depth > LIMITS.nesting) throw InputError.at(field, `is nested more than ${LIMITS.nesting} deep`, "too_large");
    for (const item of Array.isArray(value) ? value : Object.values(value)) visit(item, depth + 1);
  };
  visit(root, 1);
}
