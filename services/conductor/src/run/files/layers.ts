import type { Layer } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { hasAcceptedEdits, isBuilder, isHandedOver, type PackageState, startingAfter } from "../work/package.ts";

// A layer is one package's edits. An agent's files are the snapshot with some layers on it, in order.

export const hasEditsThatCount = (pkg: PackageState): boolean => pkg.edits !== undefined && isHandedOver(pkg);

/** These packages and all that they build on, in plan order, except that each comes after its inputs. */
export function withInputs(change: Change, packages: readonly PackageState[]): PackageState[] {
  const ordered: PackageState[] = [];
  const seen = new Set<string>();
  const visit = (pkg: PackageState | undefined): void => {
    if (!pkg || seen.has(pkg.id)) return;
    seen.add(pkg.id);
    for (const inputs of [pkg.after, pkg.dependsOn]) for (const id of inputs) if (!seen.has(id)) visit(change.find(id));
    ordered.push(pkg);
  };
  for (const pkg of packages) visit(pkg);
  return ordered;
}

/** Those with no `mergeOrder` keep their place in the plan, after those with one. */
export const inMergeOrder = (packages: readonly PackageState[]): PackageState[] =>
  packages.toSorted((a, b) => (a.mergeOrder ?? Number.MAX_SAFE_INTEGER) - (b.mergeOrder ?? Number.MAX_SAFE_INTEGER));

const asLayers = (packages: PackageState[]): Layer[] =>
  packages.filter(hasEditsThatCount).map(({ id, edits = "" }) => ({ name: id, outcome: edits }));

export const layersToMerge = (change: Change): Layer[] =>
  asLayers(withInputs(change, inMergeOrder(change.state.packages.filter(hasEditsThatCount))));

export function layersUnder(change: Change, pkg: PackageState): Layer[] {
  if (!change.state.packages.some(hasEditsThatCount)) return [];
  return asLayers(withInputs(change, [pkg]).filter(({ id }) => id !== pkg.id));
}

/** What the lead and the reviewer look at. */
export const mergedLayer = ({ state: { merged } }: Change): Layer[] =>
  merged ? [{ name: "merged", outcome: merged.outcome }] : [];

/** A builder that goes on does so on top of all accepted work, except the work that is built on its own. */
export function onAcceptedWork(change: Change, pkg: PackageState): PackageState {
  if (!isBuilder(pkg)) return pkg;
  const { packages } = change.state;
  const dependents = new Map(packages.map(({ id }): [string, string[]] => [id, []]));
  for (const { id, after, dependsOn } of packages)
    for (const input of [...after, ...dependsOn]) dependents.get(input)?.push(id);
  const builtOnIt = new Set([pkg.id]);
  for (const id of builtOnIt) for (const dependent of dependents.get(id) ?? []) builtOnIt.add(dependent);
  return startingAfter(
    pkg,
    packages.filter((other) => hasAcceptedEdits(other) && !builtOnIt.has(other.id)),
  );
}
