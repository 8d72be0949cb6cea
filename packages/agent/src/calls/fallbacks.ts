import type { Model } from "@tutti/models";
import type { Workbench } from "../host/workbench.ts";

/** A model that gave out is tried last for this long, by every process, so that each call does not find out anew. */
const OUTAGE_MS = 60_000;

const outageOf = (model: string): string => `outage ${model}`;

/** The agent's own model, then those of its fallbacks that this work may go to. */
export async function modelsFor(bench: Workbench, own: Model): Promise<Model[]> {
  const { fleet, assignment, log } = bench;
  const models = [own];
  for (const name of new Set(fleet.fallbacks[own.name])) {
    if (name === own.name || (assignment.confidential && !fleet.confidentialModels.includes(name))) continue;
    const problem = fleet.models.check(name) ?? (await fleet.models.whyNoFallback(own.name, name));
    if (problem) log.warn({ model: own.name, fallback: name }, problem);
    else models.push(await fleet.models.open(name));
  }
  return models;
}

export function soundFirst({ fleet }: Workbench, models: Model[]): Model[] {
  const isOut = ({ name }: Model): number => Number(fleet.coolDowns.remainingMs(outageOf(name)) > 0);
  return models.toSorted((a, b) => isOut(a) - isOut(b));
}

export const markOutage = ({ fleet }: Workbench, { name }: Model): Promise<void> =>
  fleet.coolDowns.start(outageOf(name), OUTAGE_MS);
