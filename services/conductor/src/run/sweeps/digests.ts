import type { WorkPackage } from "@tutti/contract";
import { DIGEST } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import type { RunState } from "../state.ts";
import { handback } from "../work/handbacks.ts";
import { isAccepted, isLeadsNews, isOpen, newPackage, type PackageState } from "../work/package.ts";
import { isPart, partsOf } from "./parts.ts";

// Reports that are too many for one reader are condensed in stages. A digest is a part that turns several into one.

const DIGEST_SPEC: WorkPackage = {
  id: "digest",
  role: "specialist",
  objective:
    "Condense the reports below into one, for a lead who will not see them. Keep every distinct finding and every disagreement, the gravest first, each with its source. Fold repeats into one line that names all of their places. Say what was not covered, and pass over what was found to be in order. Add nothing, and do not redo the work. Reuse the reports' evidence, word for word, for the findings that matter most.",
};

/** The series of the lead's own digests, and their parent. No package has this id. */
export const FOR_LEAD = "";
/** Fewer reports than this are shown to the lead in part, which costs no call. */
const MANY = 12;

/** What stands for these packages: each by itself or, once it is condensed, its last digest, with all that is behind that. */
export function condensed(
  state: RunState,
  packages: PackageState[],
  series: string | undefined,
): Map<PackageState, PackageState[]> {
  const accepted = partsOf(state, series).filter(isAccepted);
  const into = new Map(
    accepted.flatMap((digest) => digest.digests?.map(({ outcome }) => [outcome, digest] as const) ?? []),
  );
  const tops = new Map<PackageState, PackageState[]>();
  for (const pkg of packages) {
    let top = pkg;
    for (let next = into.get(top.report); next; next = into.get(top.report)) top = next;
    const behind = tops.get(top) ?? [];
    tops.set(top, behind);
    if (top !== pkg) behind.push(pkg);
  }
  return tops;
}

type Owner = Pick<PackageState, "tier" | "byLead" | "depth" | "chain"> & { series: string; parent: string };

/** Starts one more stage if the reports still do not fit. After a digest has failed they are shown as they are. */
export function startDigests(change: Change, packages: PackageState[], owner: Owner): boolean {
  const { state } = change;
  const earlier = partsOf(state, owner.series).filter(({ digests }) => digests);
  if (state.closing || !earlier.every(isAccepted)) return false;
  const reported = packages.filter(({ report }) => report);
  const groups = inGroups([...condensed(state, reported, owner.series).keys()], state.room);
  if (groups.length === 0) return false;

  const spec = change.store("package.digest", DIGEST_SPEC);
  let number = earlier.length;
  for (const group of groups) {
    let id: string;
    do id = `${owner.series || "#"}digest-${++number}`;
    while (change.find(id));
    const digests = group.map((pkg) => handback(pkg, !isPart(pkg)));
    change.put(newPackage({ ...owner, id, role: DIGEST, baseRole: "specialist", spec, digests }));
  }
  return true;
}

/** Each group has two or more, so every stage leaves fewer reports. None if all of them fit. */
function inGroups(reports: PackageState[], room: number): PackageState[][] {
  if (charsOf(reports) <= room) return [];
  const groups: PackageState[][] = [];
  let chars = 0;
  for (const report of reports) {
    const last = groups.at(-1);
    chars += charsOf([report]);
    if (last && (last.length === 1 || chars <= room)) last.push(report);
    else {
      groups.push([report]);
      chars = charsOf([report]);
    }
  }
  return groups.filter(({ length }) => length > 1);
}

const charsOf = (reports: PackageState[]): number => reports.reduce((sum, { reportChars = 0 }) => sum + reportChars, 0);

/** When all of a large plan is in. These digests are passes, so they need no seat. */
export function digestForLead(change: Change): void {
  const { state } = change;
  if (state.packages.length <= MANY || state.lead.activity !== "idle" || state.packages.some(isOpen)) return;
  const news = state.packages.filter((pkg) => isLeadsNews(pkg) && isAccepted(pkg) && !pkg.checkpoint && pkg.report);
  if (condensed(state, news, FOR_LEAD).size <= MANY) return;
  startDigests(change, news, { series: FOR_LEAD, parent: FOR_LEAD, tier: "strong", byLead: true, depth: 1, chain: 0 });
}
