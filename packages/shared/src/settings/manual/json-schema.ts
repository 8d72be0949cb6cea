import { z } from "zod";
import { OPERATOR_ONLY, SETTING_NAMES, type SettingName, SettingsFile, variableOf } from "../schema.ts";
import { MEANINGS } from "./meanings.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** For editors. It describes the usual spelling of each value: the loader also takes others, such as a number in quotes. */
export function settingsJsonSchema(): JsonSchema {
  const schema = z.toJSONSchema(SettingsFile, { target: "draft-7", io: "input", override: offerChoices });
  const described = SETTING_NAMES.map((name) => [
    name,
    Object.assign({ description: describe(name) }, schema.properties?.[name], { default: defaultOf(name) }),
  ]);
  return { title: "Tutti's settings", ...schema, properties: Object.fromEntries(described) };
}

export const defaultOf = (name: SettingName): unknown => SettingsFile.shape[name].parse(undefined);

function describe(name: SettingName): string {
  const guard = OPERATOR_ONLY.includes(name) ? " Read only from a file that TUTTI_CONFIG names." : "";
  return `${MEANINGS[name]}${guard} As a variable: ${variableOf(name)}.`;
}

/** A choice that may come in any letter case is plain text as input, so an editor would have nothing to suggest. */
function offerChoices({ zodSchema, jsonSchema }: { zodSchema: unknown; jsonSchema: JsonSchema }): void {
  if (zodSchema instanceof z.ZodPipe && zodSchema.out instanceof z.ZodEnum) jsonSchema.examples = zodSchema.out.options;
  // The largest safe integer says nothing to a person.
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}
