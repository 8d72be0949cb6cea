import type { WorkPackage } from "@tutti/contract";
import { someOf } from "@tutti/shared/protocol";
import type { PackageState } from "../work/package.ts";

export function* idFaults(
  specs: WorkPackage[],
  existing: Map<string, PackageState>,
  parent: PackageState | undefined,
): Iterable<string> {
  const ids = new Set<string>();
  for (const { id } of specs) {
    if (ids.has(id)) yield `Two packages have the id "${id}".`;
    if (existing.has(id) && existing.get(id)?.parent !== parent?.id)
      yield `The id "${id}" is taken by another planner's package.`;
    ids.add(id);
  }
  for (const { id, dependsOn = [] } of specs) {
    const missing = dependsOn.filter((input) => !ids.has(input) && existing.get(input)?.status !== "accepted");
    if (missing.length > 0) yield `"${id}" depends on ${someOf(missing)}, which is neither in this plan nor accepted.`;
  }
}

/** Peels off the packages that nothing waits for. Whatever cannot be peeled is in a cycle, or feeds one. */
export function chainLengths(specs: WorkPackage[]): { chains: Map<string, number>; cycle: string[] } {
  const nodes = new Map(specs.map((spec) => [spec.id, { spec, dependents: 0, chain: 0 }]));
  const inputsOf = (spec: WorkPackage) => (spec.dependsOn ?? []).flatMap((id) => nodes.get(id) ?? []);
  for (const { spec } of nodes.values()) for (const input of inputsOf(spec)) input.dependents++;
  const peeled = [...nodes.values()].filter(({ dependents }) => dependents === 0);
  for (const { spec, chain } of peeled) {
    for (const input of inputsOf(spec)) {
      input.chain = Math.max(input.chain, chain + 1);
      if (--input.dependents === 0) peeled.push(input);
    }
  }
  const chains = new Map(peeled.map(({ spec, chain }) => [spec.id, chain]));
  return { chains, cycle: [...nodes.keys()].filter((id) => !chains.has(id)) };
}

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

export function* groupFaults(specs: WorkPackage[]): Iterable<string> {
  const places = new Map(groupsOf(specs).flatMap((ids, place) => ids.map((id) => [id, place])));
  for (const { id, dependsOn = [] } of specs) {
    const later = dependsOn.filter((input) => (places.get(input) ?? 0) > (places.get(id) ?? 0));
    if (later.length > 0)
      yield `"${id}" depends on ${someOf(later)}, in a later group. Groups run in the order in which they first appear.`;
  }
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
