import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";

/** A lone UTF-16 surrogate makes providers refuse the whole request, so it is replaced on the way in. */
export const text = (maxLength: number): z.ZodString =>
  z
    .string()
    .max(maxLength)
    .overwrite((value) => value.toWellFormed());

export const filledText = (maxLength: number): z.ZodString => text(maxLength).regex(/\S/, "must not be empty");

/** A number that may come as text, as in a query string or a variable. */
export const numeric = (what = "a number"): z.ZodCoercedNumber =>
  z.coerce.number({ error: ({ code }) => (code === "invalid_type" ? `must be ${what}` : undefined) });

export const count = z.int().min(0);

/** The known name that `name` was probably meant to be, in any letter case and with any separators. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0 || name.length > 100) return undefined;
  const letters = (spelling: string): string => spelling.toLowerCase().replace(/[-_ ]/g, "");
  const candidates = known.map(letters);
  const best = closest(letters(name), candidates);
  return distance(letters(name), best) <= Math.ceil(best.length / 2) ? known[candidates.indexOf(best)] : undefined;
}

/** An object that refuses unknown fields, and suggests the nearest known one. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  const describe = (key: string): string => {
    const meant = nearest(key, known);
    const hint = meant ? `did you mean "${meant}"?` : `the known fields are ${known.join(", ")}`;
    return `unknown field ${JSON.stringify(key.slice(0, 100))}: ${hint}`;
  };
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys" ? issue.keys.slice(0, 5).map(describe).join("; ") : undefined,
  });
}
