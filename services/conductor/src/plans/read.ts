import { readJson } from "@tutti/agent";
import { fieldErrors, InputError, Plan, type WorkPackage } from "@tutti/contract";
import { z } from "zod";
import { checkSize } from "../intake/size.ts";
import { looksLikeUnits, readUnits } from "./jsonl.ts";
import { locatePlan } from "./locate.ts";
import { fault, folded, isRecord, type Path, type Reading, withLine } from "./reading.ts";
import { readXml } from "./xml-in.ts";
import { readYaml, yamlLines } from "./yaml.ts";

const MOST_FAULTS = 20;

/** A plan as people and models save it, in JSON, YAML, JSONL or XML. */
export function readPlanText(text: string): Plan {
  if (text.trim() === "") throw fault("is empty");
  const { value, lineOf, names = {} } = readAnyFormat(text);
  checkSize(value, "plan");
  const parsed = Plan.safeParse(asMeant(value, Plan, [], lineOf));
  if (parsed.success) return { ...parsed.data, packages: parsed.data.packages.map(inOneSpelling) };

  const errors = parsed.error.issues.slice(0, MOST_FAULTS).flatMap((issue) => {
    const line = lineOf(issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path);
    const isOfPackage = issue.path[0] === "packages";
    const path = issue.path.map((key, depth) => (isOfPackage && depth === 2 && names[String(key)]) || key);
    return fieldErrors([{ ...issue, path }], ["plan"]).map(({ field, message }) => ({
      field,
      message: withLine(message, line),
    }));
  });
  throw new InputError("invalid_input", errors);
}

function readAnyFormat(text: string): Reading {
  const source = locatePlan(text);
  if (source.syntax === "xml") return readXml(source);
  if (source.syntax === "yaml") return readYaml(source);
  const value = readJson(source.text);
  if (looksLikeUnits(source, value)) return readUnits(source, value);
  // JSON is YAML too, and that parser knows lines.
  return value === undefined ? readYaml(source) : { value, lineOf: yamlLines(source) };
}

function inOneSpelling({ dependsOn, ...rest }: WorkPackage): WorkPackage {
  return { ...rest, role: rest.role.toLowerCase(), ...(dependsOn?.length ? { dependsOn } : {}) };
}

/** Undoes letter case, and the difference between text and other values. What is still wrong is left to the schema. */
function asMeant(value: unknown, schema: z.core.$ZodType, path: Path, lineOf: Reading["lineOf"]): unknown {
  if (schema instanceof z.ZodOptional) return asMeant(value, schema.unwrap(), path, lineOf);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, index) => asMeant(item, schema.element, [...path, index], lineOf));
  }
  if (schema instanceof z.ZodObject && isRecord(value)) {
    const known = new Map(Object.keys(schema.shape).map((name) => [folded(name), name]));
    const fields = new Map<string, unknown>();
    for (const [written, item] of Object.entries(value)) {
      const name = known.get(folded(written));
      if (name && fields.has(name)) throw fault(`has "${name}" twice`, lineOf([...path, name]));
      if (!name) fields.set(written, item);
      else if (item !== null) fields.set(name, asMeant(item, schema.shape[name], [...path, name], lineOf));
    }
    return Object.fromEntries(fields);
  }
  if (schema instanceof z.ZodString) return Number.isSafeInteger(value) ? String(value) : value;
  if (typeof value !== "string") return value;
  const word = value.trim().toLowerCase();
  if (schema instanceof z.ZodEnum) return word.replaceAll(" ", "");
  return schema instanceof z.ZodBoolean || schema instanceof z.ZodNumber ? (readJson(word) ?? value) : value;
}
