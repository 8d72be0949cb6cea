import type { WorkPackage } from "@tutti/contract";
import type { Change } from "../change.ts";
import type { RunState } from "../state.ts";
import type { PackageState } from "../work/package.ts";

// A part is a package that the rules made: a batch or a digest. The parts of one owner form a series.

export const isPart = ({ series }: Pick<PackageState, "series">): boolean => series !== undefined;

export const partsOf = ({ packages }: RunState, series: string | undefined): PackageState[] =>
  series === undefined ? [] : packages.filter((pkg) => pkg.series === series);

/** A start for the ids of new parts that no package's id has. */
export function newSeries({ state }: Change, name: string): string {
  let series = `${name}#`;
  while (state.packages.some(({ id }) => id.startsWith(series))) series = `${series.slice(0, -1)}+#`;
  return series;
}

export const asksForSweep = ({ forEach, items }: WorkPackage): boolean => Boolean(forEach || items);

export const sweepOf = (change: Change, { parent = "" }: PackageState): PackageState["sweep"] =>
  change.find(parent)?.sweep;

export const UNREADABLE = { reason: "unreadable", detail: "these files are not text, or were not uploaded" };
