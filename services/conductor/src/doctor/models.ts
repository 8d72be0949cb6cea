import type { CheckupRequest, Diagnosis } from "@tutti/contract";
import { type Settings, unusableModels } from "@tutti/shared";
import { about } from "./diagnosis.ts";

export async function examineModels(settings: Settings, _calls: CheckupRequest["calls"], _signal: AbortSignal): Promise<Diagnosis[]> {
  const problem = unusableModels(settings);
  return problem ? [about("models").fault(problem)] : [];
}
