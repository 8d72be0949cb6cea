import type { Change } from "../change.ts";
import { inMergeOrder, withInputs } from "../files/layers.ts";
import { hasAcceptedEdits, isBuilder, isRunning, type PackageState, startingAfter } from "../work/package.ts";
import { mayOverlap, outlineOf } from "./write-sets.ts";

/** An orchestrator writes through its builders. */
const isWriter = (pkg: PackageState): boolean => isBuilder(pkg) || pkg.writes !== undefined;

/** New work starts from all accepted edits, and a writer waits for each earlier one whose write set may overlap its own. */
export function putInOrder(change: Change, added: ReadonlySet<string>, parent: PackageState | undefined): void {
  const { packages } = change.state;
  if (!packages.some(isWriter)) return;
  const accepted = packages.filter(hasAcceptedEdits);
  const rivals = packages.filter((pkg) => isWriter(pkg) && isRunning(pkg) && pkg.parent === parent?.id);
  const earlier = rivals.map(({ id, writes }) => ({ id, owns: outlineOf(writes) }));
  for (const pkg of withInputs(change, inMergeOrder(packages.filter(({ id }) => added.has(id))))) {
    if (!added.has(pkg.id)) continue;
    const owns = outlineOf(pkg.writes);
    const overlapping = isWriter(pkg) ? earlier.filter((other) => mayOverlap(owns, other.owns)) : [];
    change.put(startingAfter(pkg, [...accepted, ...overlapping]));
    if (isWriter(pkg)) earlier.push({ id: pkg.id, owns });
  }
}
