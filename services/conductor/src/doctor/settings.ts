import type { Diagnosis } from "@tutti/contract";
import { type Settings, strayVariables, traceExport } from "@tutti/shared";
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

export const examineVariables = (): Diagnosis[] => strayVariables().map(({ fault, advice }) => warning(fault, advice));
