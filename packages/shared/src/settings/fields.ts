import { numeric } from "@tutti/contract";
import { z } from "zod";

/**
 * `structured`: the environment holds it as JSON. `operatorOnly`: a cloned repository's `tutti.yaml` must not decide it,
 * because it says where keys and tokens are sent, what runs, or who can connect.
 */
type Trait = "structured" | "operatorOnly";
const TRAITS = new WeakMap<z.ZodType, Trait[]>();

export function marked<Field extends z.ZodType>(field: Field, ...traits: Trait[]): Field {
  const own = field.clone();
  TRAITS.set(own, traits);
  return own;
}

export const hasTrait = (field: z.ZodType, trait: Trait): boolean => TRAITS.get(field)?.includes(trait) ?? false;

export const modelName = z.string().regex(/^[^/\s]+\/.+$/, "must be provider/name, such as openai-compatible/qwen3");
export const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" });
export const keyPart = z
  .string()
  .regex(/^[\w.-]{1,64}$/, "may hold only letters, digits, dots, dashes and underscores");
export const flag = z.union([z.boolean(), z.stringbool()], "must be true or false");
export const wholeNumber = (min: number): z.ZodCoercedNumber => numeric().int().min(min);
export const seconds = numeric("a number of seconds").positive().max(86_400);
export const dollars = z.number().min(0);

export const listOf = (item: z.ZodString): z.ZodType<string[]> =>
  z.preprocess((value) => (typeof value === "string" ? value.split(/\s*,\s*/) : value), z.array(item)).default([]);
export const absolutePaths = listOf(z.string().regex(/^\//, "must be an absolute path"));
export const variableNames = listOf(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"));
