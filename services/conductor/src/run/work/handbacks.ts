import { type Handback, someOf } from "@tutti/shared/protocol";
import type { RunState } from "../state.ts";
import { coverageOf, describeCoverage } from "../sweeps/coverage.ts";
import { condensed } from "../sweeps/digests.ts";
import { partsOf, UNREADABLE } from "../sweeps/parts.ts";
import type { PackageState } from "./package.ts";

export function handback({ id, spec, agent, report, problem }: PackageState, withSpec: boolean): Handback {
  return {
    package: id,
    spec: withSpec ? spec : undefined,
    agent: agent?.id,
    outcome: report,
    problem: problem?.detail,
  };
}

/** What a reader is told of packages that have come back. A sweep speaks through its batches, or their digests. */
export function handbacksOf(
  state: RunState,
  packages: PackageState[],
  withSpec: (pkg: PackageState) => boolean,
  series?: string,
): Handback[] {
  return [...condensed(state, packages, series)].flatMap(([pkg, behind]): Handback[] => {
    const own = handback(pkg, withSpec(pkg));
    if (behind.length > 0)
      return [
        { ...own, behind: behind.map(({ id, agent, report }) => ({ package: id, agent: agent?.id, outcome: report })) },
      ];
    if (!pkg.sweep) return [own];
    const batches = partsOf(state, pkg.sweep.series).filter(({ batch }) => batch);
    const coverage = coverageOf(batches);
    const counted = `It was done in batches, whose reports follow.${coverage ? ` ${describeCoverage(coverage)}` : ""}`;
    const unreadable = batches.find(({ problem }) => problem?.reason === UNREADABLE.reason)?.batch?.items ?? [];
    const remark = `${counted}${unreadable.length > 0 ? ` Not text or not uploaded, so nobody can read them: ${someOf(unreadable)}.` : ""}`;
    const reported = batches.filter(({ report }) => report);
    return [{ ...own, agent: undefined, remark }, ...handbacksOf(state, reported, () => false, pkg.sweep.series)];
  });
}
