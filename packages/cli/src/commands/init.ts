import { lstatSync, rmSync, writeFileSync } from "node:fs";
import { InputError } from "@tutti/contract";
import { SCHEMA_FILE, SETTINGS_FILE, STARTER, settingsJsonSchema } from "@tutti/shared/settings/manual";
import { EXIT, type ExitCode } from "../exit.ts";
import { print } from "../terminal/output.ts";

export async function init({ force, schema }: { force?: boolean; schema?: boolean }): Promise<ExitCode> {
  const files = new Map([[SCHEMA_FILE, `${JSON.stringify(settingsJsonSchema(), null, 2)}\n`]]);
  if (!schema) files.set(SETTINGS_FILE, STARTER);

  const present = [...files.keys()].findLast((name) => lstatSync(name, { throwIfNoEntry: false }));
  if (present && !force && !schema) {
    const ways = "--force replaces both files, and --schema only the schema";
    throw InputError.at(present, `is already there, so nothing was written. ${ways}.`);
  }
  for (const [name, text] of files) {
    // Removed first, so that a link in a cloned repository is replaced and not written through.
    rmSync(name, { force: true });
    writeFileSync(name, text, { flag: "wx" });
    print(`Wrote ${name}`);
  }
  if (!schema) print(`Name a model in ${SETTINGS_FILE}, set its provider's key, then check both with: tutti doctor`);
  return EXIT.ok;
}
