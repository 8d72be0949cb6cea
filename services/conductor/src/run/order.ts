import type { WorkPackage } from "@tutti/contract";
import type { Change } from "./change.ts";
import { inMergeOrder, isBuilder, withInputs } from "./layers.ts";
import { isRunning, type PackageState } from "./state.ts";
import { mayOverlap, outlineOf } from "./write-sets.ts";

/** The plan's groups, in order. With none named, a package's group is how deep it lies among its dependencies. */
export function groupsOf(specs: readonly WorkPackage[]): string[][] {
  const byId = new Map(specs.map((spec) => [spec.id, spec]));
  const depths = new Map<string, number>();
  const depthOf = ({ id, dependsOn = [] }: WorkPackage): number => {
    if (!depths.has(id)) {
      // Set first, so that a cycle, which is refused elsewhere, ends here.
      depths.set(id, 0);
      depths.set(id, Math.max(-1, ...dependsOn.flatMap((input) => byId.get(input) ?? []).map(depthOf)) + 1);
    }
    return depths.get(id) ?? 0;
  };
  const isNamed = specs.some(({ group }) => group);
  const groups = new Map<string | number, string[]>();
  for (const spec of isNamed ? specs : specs.toSorted((a, b) => depthOf(a) - depthOf(b))) {
    const name = isNamed ? (spec.group ?? "").trim().toLowerCase() : depthOf(spec);
    const members = groups.get(name) ?? [];
    groups.set(name, members);
    members.push(spec.id);
  }
  return [...groups.values()];
}

/** What each package waits for: the group before its own. Kept work waits for nothing, so it alone is no barrier. */
export function barriersOf(groups: string[][], isKept: (id: string) => boolean): Map<string, string[]> {
  const barriers = new Map<string, string[]>();
  let before: string[] = [];
  for (const ids of groups) {
    for (const id of ids) barriers.set(id, before);
    before = ids.every(isKept) ? [...before, ...ids] : ids;
  }
  return barriers;
}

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
