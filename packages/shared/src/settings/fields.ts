import { unescape as percentDecoded } from "node:querystring";
import { numeric } from "@tutti/contract";
import { z } from "zod";

/**
 * `structured`: the environment holds it as JSON. `operatorOnly`: a cloned repository's `tutti.yaml` must not decide it,
 * because it says where keys and tokens are sent, what runs, or who can connect. `secret`: each string in it is
 * redacted, or only the password of one that is a URL. `{ secret }` picks the secret parts of a larger value.
 */
type Flag = "structured" | "operatorOnly" | "secret";
type Trait<Value> = Flag | { secret(value: Value): unknown };
const TRAITS = new WeakMap<z.ZodType, Trait<unknown>[]>();

export function marked<Field extends z.ZodType>(field: Field, ...traits: Trait<NonNullable<z.output<Field>>>[]): Field {
  const own = field.clone();
  TRAITS.set(own, traits);
  return own;
}

export const hasTrait = (field: z.ZodType, trait: Flag): boolean => TRAITS.get(field)?.includes(trait) ?? false;

export function secretsOf(field: z.ZodType, value: unknown): string[] {
  if (value === undefined) return [];
  return (TRAITS.get(field) ?? []).flatMap((trait) =>
    secretsIn(typeof trait === "object" ? trait.secret(value) : trait === "secret" && value),
  );
}

function secretsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(secretsIn);
  if (typeof value !== "string") return [];
  if (!/^[\w+-]+:\/\//.test(value)) return [value, value.replace(/^(Bearer|Basic|Token) +/i, "")];
  // Not `new URL`, which refuses a list of hosts.
  const password = /^[^/]*\/\/[^/:]*:([^/]*)@/.exec(value)?.[1];
  return password ? [password, percentDecoded(password)] : [];
}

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
