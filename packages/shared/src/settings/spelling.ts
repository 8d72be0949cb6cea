import { nearest } from "@tutti/contract";
import type { Env } from "./layer.ts";
import { SETTING_NAMES, variableOf } from "./schema.ts";

const SEE_THE_LIST = "docs/settings.md lists them all.";

/** `spelt` turns a setting's name into what the person should write. */
function advice(given: string, known: string[], spelt: (name: string) => string): string {
  const name = given.replace(/^tutti[-_]/i, "");
  if (/^(?!brave|tavily).{0,30}api[-_]?key$/i.test(name)) {
    return "A provider's key goes in its usual variable, such as OPENAI_API_KEY, and Tutti's own in TUTTI_TOKEN.";
  }
  const meant = nearest(name, known);
  return meant ? `Did you mean ${spelt(meant)}?` : SEE_THE_LIST;
}

export const adviceOnKey = (key: string): string => advice(key, SETTING_NAMES, (name) => `"${name}"`);

/** Variables that look like settings and are none. They are no error, since other programs share the environment. */
export function strayVariables(env: Env = process.env): { fault: string; advice: string }[] {
  const known = [...SETTING_NAMES, "config"];
  const variables = new Set(known.map(variableOf));
  return Object.keys(env)
    .filter((name) => /^tutti_/i.test(name) && !variables.has(name))
    .map((name) => ({ fault: `${name} is no setting, and does nothing.`, advice: advice(name, known, variableOf) }));
}
