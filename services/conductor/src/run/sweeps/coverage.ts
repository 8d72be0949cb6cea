import type { RunResult } from "@tutti/contract";
import { plural, type ReportOutcome, someOf } from "@tutti/shared/protocol";
import type { RunState } from "../state.ts";
import type { PackageState } from "../work/package.ts";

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
  const seen = new Map<string, number>();
  for (const { batch } of packages) {
    if (!batch?.areFiles) continue;
    const [partly, unread] = [new Set(batch.partly), new Set(batch.unread ?? batch.items)];
    for (const path of batch.items)
      seen.set(path, Math.max(seen.get(path) ?? 0, unread.has(path) ? 0 : partly.has(path) ? 1 : 2));
  }
  if (seen.size === 0) return undefined;
  const at = (level: number): string[] => [...seen].flatMap(([path, most]) => (most === level ? path : []));
  const [unreadFiles, partlyFiles] = [at(0), at(1)];
  const [unread, partly] = [unreadFiles.length, partlyFiles.length];
  return { read: seen.size - unread - partly, partly, unread, partlyFiles, unreadFiles };
}

export const describeCoverage = ({ read, partly, unread }: NonNullable<RunResult["coverage"]>): string =>
  `Of ${plural(read + partly + unread, "file")}, ${read} read in full, ${partly} in part and ${unread} not at all.`;

/** Whatever a sweep has listed is owed, even once a new plan has dropped that sweep. */
export function shortfallsOfSweeps({ packages }: RunState): string[] {
  const coverage = coverageOf(packages);
  const unread = [...(coverage?.partlyFiles ?? []), ...(coverage?.unreadFiles ?? [])];
  const told = new Set([
    ...unread,
    ...packages.flatMap(({ batch, status }) => (status === "accepted" && batch?.items) || []),
  ]);
  const undone = [...new Set(packages.flatMap(({ batch }) => batch?.items ?? []))].filter((item) => !told.has(item));
  return [
    ...(coverage && unread.length > 0 ? [`${describeCoverage(coverage)} Not covered: ${someOf(unread)}.`] : []),
    ...(undone.length > 0
      ? [`No finished work covers ${someOf(undone.map((item) => item.slice(0, 200).toWellFormed()))}.`]
      : []),
  ];
}
