import type { RunResult } from "@tutti/contract";
import { head, plural, type ReportOutcome, someOf, those } from "@tutti/shared/protocol";
import type { RunState } from "../state.ts";
import { isAccepted, type PackageState } from "../work/package.ts";

export function describeUnread({ batch, digests }: PackageState, { seenInPart }: ReportOutcome): string | undefined {
  const { partly = [], unread = [] } = batch ?? {};
  const faults = [
    unread.length > 0 && `never opened with read_file: ${someOf(unread, 40)}`,
    partly.length > 0 && `read only in part: ${someOf(partly, 40)}`,
    digests && seenInPart && `these reports were cut short, and the rest was never read: ${someOf(seenInPart, 40)}`,
  ];
  return faults.filter(Boolean).join("; ") || undefined;
}

/** Each file counts once, by the most that any batch's worker was shown of it. */
export function coverageOf(packages: readonly PackageState[]): RunResult["coverage"] {
  const [listed, opened, read] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const { batch } of packages) {
    if (!batch?.areFiles) continue;
    const [partly, unread] = [new Set(batch.partly), new Set(batch.unread ?? batch.items)];
    for (const path of batch.items) {
      listed.add(path);
      if (!unread.has(path)) (partly.has(path) ? opened : read).add(path);
    }
  }
  if (listed.size === 0) return undefined;
  const short = [...listed].filter((path) => !read.has(path));
  const partlyFiles = short.filter((path) => opened.has(path));
  const unreadFiles = short.filter((path) => !opened.has(path));
  return { read: read.size, partly: partlyFiles.length, unread: unreadFiles.length, partlyFiles, unreadFiles };
}

export const describeCoverage = ({ read, partly, unread }: NonNullable<RunResult["coverage"]>): string =>
  `Of ${plural(read + partly + unread, "file")}, ${read} read in full, ${partly} in part and ${unread} not at all.`;

/** Whatever a sweep has listed is owed, even once a new plan has dropped that sweep. */
export function shortfallsOfSweeps({ packages }: RunState): string[] {
  const coverage = coverageOf(packages);
  const unread = [...(coverage?.partlyFiles ?? []), ...(coverage?.unreadFiles ?? [])];
  const accountedFor = new Set([...unread, ...itemsOf(packages.filter(isAccepted))]);
  const undone = [...new Set(itemsOf(packages))].filter((item) => !accountedFor.has(item));
  return those(
    coverage && unread.length > 0 && `${describeCoverage(coverage)} Not covered: ${someOf(unread)}.`,
    undone.length > 0 && `No finished work covers ${someOf(undone.map((item) => head(item, 200)))}.`,
  );
}

const itemsOf = (packages: PackageState[]): string[] => packages.flatMap(({ batch }) => batch?.items ?? []);
