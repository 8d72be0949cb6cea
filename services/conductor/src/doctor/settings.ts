import type { Diagnosis } from "@tutti/contract";
import { SETTING_NAMES, type Settings, traceExport, variableOf } from "@tutti/shared";
import { closest } from "fastest-levenshtein";
import { about } from "./diagnosis.ts";

const { ok, warning } = about("settings");

/** Settings that are valid, and yet do not do what they were set for. */
export function examineSettings({ opsPort, metricsToken }: Settings): Diagnosis[] {
  const traces = traceExport();
  const warnings = examineVariables();
  if (metricsToken && opsPort === undefined)
    warnings.push(warning("TUTTI_METRICS_TOKEN is set, but no port serves metrics.", "Set TUTTI_OPS_PORT."));
  if (traces && "fault" in traces) warnings.push(warning("No traces are sent.", traces.fault));
  return [ok("They are valid."), ...warnings];
}

/** Nothing else notices a misspelt variable. */
export function examineVariables(): Diagnosis[] {
  const known = [...SETTING_NAMES.map(variableOf), "TUTTI_CONFIG"];
  return Object.keys(process.env)
    .filter((name) => name.startsWith("TUTTI_") && !known.includes(name))
    .map((name) => warning(`${name} is no setting, and does nothing.`, `The nearest is ${closest(name, known)}.`));
}
