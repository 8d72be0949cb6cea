import { runInNewContext } from "node:vm";
import { InputError } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import type { Ajv, ValidateFunction } from "ajv";
import { readJson } from "./arguments.ts";

const MOST_SCHEMA_CHARS = 50_000;
const MOST_FAULTS = 10;
/** A pattern, or references that multiply, can take for ever, and the process has locks to keep. */
const MOST_MS = 1000;

/** Shared, since a draft's own schema takes long to compile. A caller's is compiled apart, as Ajv keeps its ids. */
const schemaCheckers = new Map<unknown, Pick<Ajv, "validateSchema">>();

const inTime = <Value>(work: () => Value): Value => runInNewContext("work()", { work }, { timeout: MOST_MS });

/** Throws an `InputError` for a schema that cannot be used. No reference is ever fetched. */
export async function compileOutputSchema({ $schema, ...schema }: Record<string, unknown>): Promise<ValidateFunction> {
  if (JSON.stringify(schema).length > MOST_SCHEMA_CHARS)
    throw InputError.at("outputSchema", `has more than ${MOST_SCHEMA_CHARS} characters`, "too_large");
  const { Ajv, Ajv2020, fullFormats } = await import("./ajv.ts");
  // Strict about keywords, since a misspelt one would let anything through, and about 1e999, which JSON stores as null.
  const options = {
    allErrors: true,
    strict: false,
    strictSchema: true,
    strictNumbers: true,
    logger: false,
    formats: fullFormats,
  } as const;
  const Draft = /draft-0[4-7]/.test(`${$schema}`) ? Ajv : Ajv2020;
  const checker = schemaCheckers.get(Draft) ?? new Draft(options);
  schemaCheckers.set(Draft, checker);
  try {
    if (schema.$async) throw new Error("$async is not a part of JSON Schema");
    checker.validateSchema(schema, true);
    return inTime(() => new Draft({ ...options, validateSchema: false }).compile(schema));
  } catch (error) {
    throw InputError.at("outputSchema", clip((error as Error).message.replace(/^strict mode: /, ""), 500));
  }
}

/** The output, whether it came as a value or as that value's JSON, or else what is wrong with it. */
export async function readOutput(
  given: unknown,
  schema: Record<string, unknown>,
): Promise<{ output: unknown } | { faults: string[] }> {
  if (given === undefined) return { faults: ["output: is required"] };
  const validate = await compileOutputSchema(schema);
  const decoded = typeof given === "string" ? readJson(given.replace(/^\s*```\w*\n(.*)```\s*$/s, "$1")) : undefined;
  let faults: string[] | undefined;
  for (const output of decoded === undefined ? [given] : [decoded, given]) {
    try {
      if (inTime(() => validate(output))) return { output };
    } catch {
      return { faults: ["output: takes too long to check against the schema"] };
    }
    faults ??= (validate.errors ?? [])
      .slice(0, MOST_FAULTS)
      .map(({ instancePath, message, params }) =>
        clip(`output${instancePath}: ${message} ${JSON.stringify(params)}`, 400),
      );
  }
  return { faults: faults ?? [] };
}
