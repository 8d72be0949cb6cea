import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "@tutti/contract";
import { isScalar } from "yaml";
import { MOST_YAML_CHARS, offsetIn } from "../yaml/index.ts";
import { badSetting, type Env, type Layer, lineAt, MOST_FAULTS, readYaml } from "./layer.ts";
import { OPERATOR_ONLY, type SettingName, SettingsFile, STRUCTURED, variableOf } from "./schema.ts";
import { adviceOnKey } from "./spelling.ts";

export const SETTINGS_FILE = "tutti.yaml";

/** The file that `TUTTI_CONFIG` names, or else the one in `folder`, which is trusted with less. */
export function fileLayer(env: Env, folder: string): Layer {
  const named = env.TUTTI_CONFIG?.trim();
  const path = named || join(folder, SETTINGS_FILE);
  const nameOf = (setting: string): string => (setting ? `${path}: ${setting}` : path);
  if (!named && !existsSync(path)) {
    const misnamed = join(folder, "tutti.yml");
    if (existsSync(misnamed)) throw badSetting(misnamed, `is not read under that name. Rename it to ${SETTINGS_FILE}.`);
    return { values: {}, nameOf };
  }

  // A code fence is blanked and not removed, so that lines keep their numbers.
  const text = readText(path)
    .replace(/\r\n?/g, "\n")
    .replace(/^(```|~~~).*/gm, "");
  const { value: content = {}, document } = readYaml(text, path);
  if (typeof content !== "object" || content === null || Array.isArray(content)) {
    throw badSetting(path, "must hold settings as `name: value` lines");
  }
  const lineOf = (at: PropertyKey[]): number => lineAt(text, offsetIn(document, at, String));

  const faults = Object.entries(content)
    .flatMap(([key, value]) => {
      const fault = faultOf(key, value, named ? undefined : path);
      return fault ? { key, fault } : [];
    })
    .slice(0, MOST_FAULTS)
    .map(({ key, fault }) => ({ field: nameOf(key.slice(0, 100)), message: `${fault} (line ${lineOf([key])})` }));
  if (faults.length > 0) throw new InputError("invalid_setting", faults);

  // A plain value is taken as it is written, as from a variable: `token: 007` is text, and `port: true` is no number.
  const entries = Object.entries(content).map(([name, value]) => {
    if (value === undefined || isStructured(name)) return [name, value];
    const node = document.get(name, true);
    return [name, String(isScalar(node) ? node.source : value).trim() || undefined];
  });
  return { values: Object.fromEntries(entries.filter(([, value]) => value !== undefined)), nameOf, lineOf };
}

const isSetting = (name: string): name is SettingName => Object.hasOwn(SettingsFile.shape, name);
const isStructured = (name: string): boolean => STRUCTURED.some((structured) => structured === name);

function faultOf(key: string, value: unknown, foundAt: string | undefined): string | undefined {
  if (!isSetting(key)) return `is no setting. ${adviceOnKey(key)}`;
  if (foundAt && value !== undefined && OPERATOR_ONLY.includes(key)) {
    const advice = `Set ${variableOf(key)}, or trust this file with TUTTI_CONFIG=${foundAt}.`;
    return `is not taken from a file that was merely found. ${advice}`;
  }
  if (typeof value === "object" && !isStructured(key)) return "must be one value, on the same line";
  return undefined;
}

function readText(path: string): string {
  try {
    if (statSync(path).size > MOST_YAML_CHARS) throw new Error(`it has more than ${MOST_YAML_CHARS} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw badSetting(path, `cannot be read: ${(error as Error).message}`);
  }
}
