import type { Change } from "../change.ts";
import { inMergeOrder, withInputs } from "../files/layers.ts";
import { isBuilder, isRunning, type PackageState } from "../work/package.ts";
import { mayOverlap, outlineOf } from "./write-sets.ts";

const writes = (pkg: PackageState): boolean => isBuilder(pkg) || pkg.writes !== undefined;

/** New work starts from all accepted edits, and a writer waits for each earlier one whose write set may overlap its own. */
export function putInOrder(change: Change, added: ReadonlySet<string>, parent: PackageState | undefined): void {
  const { packages } = change.state;
  if (!packages.some(writes)) return;
  const accepted = packages.filter(({ status, edits }) => status === "accepted" && edits).map(({ id }) => id);
  const rivals = packages.filter((pkg) => writes(pkg) && isRunning(pkg) && pkg.parent === parent?.id);
  const earlier = rivals.map(({ id, writes }) => ({ id, owns: outlineOf(writes) }));
  for (const pkg of withInputs(change, inMergeOrder(packages.filter(({ id }) => added.has(id))))) {
    if (!added.has(pkg.id)) continue;
    const owns = outlineOf(pkg.writes);
    const overlapping = writes(pkg) ? earlier.filter((other) => mayOverlap(owns, other.owns)) : [];
    change.put({ ...pkg, after: [...new Set([...pkg.after, ...accepted, ...overlapping.map(({ id }) => id)])] });
    if (writes(pkg)) earlier.push({ id: pkg.id, owns });
  }
}
