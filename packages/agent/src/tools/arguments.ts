import type { JsonSchema } from "./schema.ts";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Undefined for text that is not JSON. An escaped lone surrogate does not survive. */
export function readJson(text: string): unknown {
  try {
    return JSON.parse(text, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  } catch {
    return undefined;
  }
}

/**
 * Reads arguments as the model meant them: `null` for an optional field, a number or a list sent as text, one item for
 * a list. Text is decoded only where the schema wants something else. What is still wrong is left for validation.
 */
export function decodeArguments(value: unknown, schema: JsonSchema): unknown {
  switch (schema.type) {
    case "object":
      return decodeObject(fromText(value), schema);
    case "array":
      return [fromText(value)]
        .flat()
        .filter((item) => !isEmpty(item))
        .map((item) => decodeArguments(item, schema.items ?? {}));
    case "number":
    case "integer":
    case "boolean":
      return typeof value === "string" ? (readJson(value.toLowerCase()) ?? value) : value;
    case undefined:
      return value;
    default:
      if (typeof value === "number") return String(value);
      return typeof value === "string" && schema.enum ? decodeChoice(value, schema.enum) : value;
  }
}

function fromText(value: unknown): unknown {
  const decoded = typeof value === "string" ? readJson(value) : undefined;
  return typeof decoded === "object" && decoded !== null ? decoded : value;
}

const isEmpty = (value: unknown): boolean => value === null || value === "" || (Array.isArray(value) && !value.length);

function decodeObject(value: unknown, { properties = {}, required = [] }: JsonSchema): unknown {
  if (!isObject(value)) return value;
  const isUntyped = (field: string): boolean => Object.hasOwn(properties, field) && !properties[field]?.type;
  const given = Object.entries(value).filter(
    ([field, item]) => required.includes(field) || isUntyped(field) || !isEmpty(item),
  );
  return Object.fromEntries(
    given.map(([field, item]) => {
      const property = Object.hasOwn(properties, field) ? properties[field] : undefined;
      return [field, property ? decodeArguments(item, property) : item];
    }),
  );
}

const SYNONYMS = new Map([
  ["medium", "med"],
  ["med", "medium"],
  ["completed", "complete"],
]);

function decodeChoice(value: string, choices: string[]): string {
  const plain = value.trim().toLowerCase();
  return choices.find((choice) => choice === plain || choice === SYNONYMS.get(plain)) ?? value;
}
