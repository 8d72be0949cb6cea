import type { Change } from "../change.ts";
import type { RunState } from "../state.ts";
import type { PackageState } from "../work/package.ts";

export const isPart = ({ series }: Pick<PackageState, "series">): boolean => series !== undefined;

export const partsOf = ({ packages }: RunState, series: string | undefined): PackageState[] =>
  series === undefined ? [] : packages.filter((pkg) => pkg.series === series);

/** A start for the ids of new parts that no package's id has. */
export function newSeries({ state }: Change, name: string): string {
  let series = `${name}#`;
  while (state.packages.some(({ id }) => id.startsWith(series))) series = `${series.slice(0, -1)}+#`;
  return series;
}

type Own = Pick<PackageState, "id" | "series" | "parent" | "role" | "baseRole" | "spec" | "tier" | "byLead">;

export const newPart = (own: Own & Partial<PackageState>): PackageState => ({
  depth: 1,
  fingerprint: "",
  briefing: "",
  dependsOn: [],
  after: [],
  chain: 0,
  checkpoint: false,
  given: false,
  inPlan: false,
  status: "pending",
  hires: 0,
  followUps: 0,
  news: false,
  ...own,
});
