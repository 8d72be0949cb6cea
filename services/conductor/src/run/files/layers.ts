import type { Layer } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { isBuilder, type PackageState } from "../work/package.ts";

/** Accepted edits stay through any replanning. A stuck builder's stay while it is in the plan. */
const counts = ({ edits, status, inPlan }: PackageState): boolean =>
  edits !== undefined && (status === "accepted" || inPlan);

/** These packages and all that they build on, in plan order, except that each comes after its inputs. */
export function withInputs(change: Change, packages: readonly PackageState[]): PackageState[] {
  const ordered: PackageState[] = [];
  const seen = new Set<string>();
  const visit = (pkg: PackageState | undefined): void => {
    if (!pkg || seen.has(pkg.id)) return;
    seen.add(pkg.id);
    for (const id of [...pkg.after, ...pkg.dependsOn]) visit(change.find(id));
    ordered.push(pkg);
  };
  for (const pkg of packages) visit(pkg);
  return ordered;
}

/** Those with no `mergeOrder` keep their place in the plan, after those with one. */
export const inMergeOrder = (packages: readonly PackageState[]): PackageState[] =>
  packages.toSorted((a, b) => (a.mergeOrder ?? Number.MAX_SAFE_INTEGER) - (b.mergeOrder ?? Number.MAX_SAFE_INTEGER));

const asLayers = (packages: PackageState[]): Layer[] =>
  packages.filter(counts).map(({ id, edits = "" }) => ({ name: id, outcome: edits }));

export const layersToMerge = (change: Change): Layer[] =>
  asLayers(withInputs(change, inMergeOrder(change.state.packages.filter(counts))));

export function layersUnder(change: Change, pkg: PackageState): Layer[] {
  if (!change.state.packages.some(counts)) return [];
  return asLayers(withInputs(change, [pkg]).filter(({ id }) => id !== pkg.id));
}

/** What the lead and the reviewer look at. */
export const mergedLayer = ({ state: { merged } }: Change): Layer[] =>
  merged ? [{ name: "merged", outcome: merged.outcome }] : [];

/** A builder that goes on does so on top of all accepted work, except the work that is built on its own. */
export function onAcceptedWork<Package extends PackageState>(change: Change, pkg: Package): Package {
  if (!isBuilder(pkg)) return pkg;
  const isBuiltOnIt = (other: PackageState): boolean => withInputs(change, [other]).some(({ id }) => id === pkg.id);
  const others = change.state.packages.filter(
    (other) => other.status === "accepted" && counts(other) && !isBuiltOnIt(other),
  );
  return { ...pkg, after: [...new Set([...pkg.after, ...others.map(({ id }) => id)])] };
}
