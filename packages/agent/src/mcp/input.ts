import { clip } from "@tutti/shared/protocol";
import { isObject, readJson } from "../tools/arguments.ts";
import type { JsonSchema } from "../tools/schema.ts";

/** A server's schema in the subset that every provider takes, and the way back from a model's value to the server's. */
export type Translation = { schema: JsonSchema; decode(value: unknown): unknown };

type Node = Record<string, unknown>;
type Walk = { root: Node; nodesLeft: number };

const MOST_DEPTH = 5;
/** References can make a small schema unfold without end. */
const MOST_NODES = 100;
const DESCRIPTION_CHARS = 500;
const SCHEMA_CHARS = 1000;
const FIELD_NAME = /^[A-Za-z_][\w.-]{0,63}$/;
/** What the subset cannot say, a description can. */
const HINTS = ["default", "format", "pattern", "minimum", "maximum", "minItems", "maxItems"];

export function translateInput(root: Node): Translation {
  const whole = translate(root, { root, nodesLeft: MOST_NODES }, 0);
  if (whole.schema.type === "object") return whole;
  const takesAny =
    ["$ref", "anyOf", "oneOf", "allOf"].some((key) => key in root) || isOpen(root) || fieldsOf(root).length > 0;
  // Some providers refuse a tool with no parameters.
  if (!takesAny) return { schema: { type: "object", properties: { unused: { type: "string" } } }, decode: () => ({}) };
  return {
    schema: { type: "object", properties: { arguments: whole.schema }, required: ["arguments"] },
    decode: (value) => whole.decode(isObject(value) && "arguments" in value ? value.arguments : value),
  };
}

const fieldsOf = ({ properties }: Node): [string, unknown][] =>
  isObject(properties) ? Object.entries(properties) : [];
const isOpen = ({ additionalProperties: more }: Node): boolean => more === true || isObject(more);
const fromText = (value: unknown): unknown => (typeof value === "string" ? (readJson(value) ?? value) : value);

function translate(given: unknown, walk: Walk, depth: number): Translation {
  const node = resolved(given, walk.root);
  const described = (schema: JsonSchema, ...more: string[]): JsonSchema => {
    const hints = HINTS.flatMap((key) => (key in node ? `${key}: ${clip(JSON.stringify(node[key]), 100)}` : []));
    const words = [
      typeof node.description === "string" && clip(node.description, DESCRIPTION_CHARS),
      ...hints,
      ...more,
    ];
    const description = words.filter(Boolean).join("; ");
    return description ? { ...schema, description } : schema;
  };
  const choices =
    "const" in node ? [node.const] : Array.isArray(node.enum) ? node.enum.filter((one) => one !== null) : [];
  const fields = fieldsOf(node);
  const type = typeOf(node) ?? (fields.length > 0 ? "object" : choices.length > 0 ? typeof choices[0] : undefined);
  const mayNest = --walk.nodesLeft > 0 && depth < MOST_DEPTH;

  if (type === "string" || type === "number" || type === "integer" || type === "boolean") {
    const decode = type === "string" ? (value: unknown) => (typeof value === "number" ? `${value}` : value) : fromText;
    if (choices.length === 0) return { schema: described({ type }), decode };
    const areWords = choices.every((choice): choice is string => typeof choice === "string" && choice !== "");
    const listed = `one of ${clip(JSON.stringify(choices), SCHEMA_CHARS)}`;
    return { schema: areWords ? described({ type, enum: choices }) : described({ type }, listed), decode };
  }
  if (mayNest && type === "array" && isObject(node.items)) {
    const item = translate(node.items, walk, depth + 1);
    const decode = (value: unknown): unknown => {
      const list = fromText(value);
      return Array.isArray(list) ? list.map(item.decode) : list;
    };
    return { schema: described({ type, items: item.schema }), decode };
  }
  if (mayNest && type === "object" && fields.length > 0 && fields.every(([name]) => FIELD_NAME.test(name))) {
    const { schema, decode } = translateObject(node, walk, depth);
    return { schema: depth === 0 ? schema : described(schema), decode };
  }
  const { description: _, $schema: __, ...shape } = node;
  const asText =
    walk.nodesLeft > 0 || depth <= 1 ? `JSON text that fits ${clip(JSON.stringify(shape), SCHEMA_CHARS)}` : "JSON text";
  // A word that happens to be JSON, such as an id of digits, stays a word where the server takes one.
  const takesText = alternativesOf(node).some((one) => resolved(one, walk.root).type === "string");
  const decode = (value: unknown): unknown =>
    takesText && typeof value === "string" && !/^\s*["[{]/.test(value) ? value : fromText(value);
  return { schema: described({ type: "string" }, asText), decode };
}

function translateObject(node: Node, walk: Walk, depth: number): Translation {
  const given = new Map(fieldsOf(node));
  const fields = new Map([...given].map(([name, field]) => [name, translate(field, walk, depth + 1)]));
  const required = [...fields.keys()].filter((name) => Array.isArray(node.required) && node.required.includes(name));
  const properties = Object.fromEntries([...fields].map(([name, { schema }]) => [name, schema]));
  const takesNull = (field: unknown): boolean =>
    isObject(field) && alternativesOf(field).some((one) => isObject(one) && one.type === "null");
  return {
    schema: { type: "object", properties, ...(required.length > 0 && { required }) },
    decode(raw) {
      const value = fromText(raw);
      if (!isObject(value)) return value;
      // Models send null for a field that they mean to leave out.
      const meant = Object.entries(value).filter(([name, item]) => item !== null || takesNull(given.get(name)));
      return Object.fromEntries(meant.map(([name, item]) => [name, fields.get(name)?.decode(item) ?? item]));
    },
  };
}

function alternativesOf({ anyOf, oneOf, type }: Node): unknown[] {
  return [anyOf, oneOf].find(Array.isArray) ?? [type].flat().map((one) => ({ type: one }));
}

function typeOf({ type }: Node): unknown {
  const types = [type].flat().filter((one) => one !== "null");
  return types.length === 1 ? types[0] : undefined;
}

/** Looks through a local reference, a lone `allOf`, and "this or null". */
function resolved(given: unknown, root: Node, steps = 0): Node {
  if (!isObject(given)) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = given;
  const parts = [allOf, anyOf, oneOf].find(Array.isArray)?.filter((part) => !isObject(part) || part.type !== "null");
  const inner = typeof $ref === "string" ? pointedAt($ref, root) : parts?.length === 1 ? parts[0] : undefined;
  return inner && steps < MOST_DEPTH ? { ...resolved(inner, root, steps + 1), ...own } : given;
}

function pointedAt(reference: string, root: Node): unknown {
  const [start, ...path] = reference.split("/");
  const step = (node: unknown, key: string): unknown =>
    isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined;
  return start === "#" ? path.reduce(step, root) : undefined;
}
