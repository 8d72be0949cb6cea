import { plural, type SplitOutcome, someOf } from "@tutti/shared/protocol";
import { pathMatcher } from "@tutti/workspace";
import { unhired } from "../agents.ts";
import type { Change } from "../change.ts";
import { layersUnder } from "../files/layers.ts";
import { packagesAtOnce, takeSeat } from "../limits/seats.ts";
import type { RunState } from "../state.ts";
import { hire, isReady } from "../work/dispatch.ts";
import { accept, cancelPackage, markStuck } from "../work/endings.ts";
import {
  hasAcceptedEdits,
  idsOf,
  isBuilder,
  isOpen,
  isRunning,
  newPackage,
  type PackageState,
  type Staffed,
  startingAfter,
} from "../work/package.ts";
import { startDigests } from "./digests.ts";
import { newSeries, partsOf, sweepOf, UNREADABLE } from "./parts.ts";

// A package with `forEach` or `items` is a sweep. Code splits it into batches, and its few seats go through them,
// each batch with an agent of its own. The lead hears of it once, when all are back.

/** Starts, reopens and closes sweeps. One that closes may let the next start. */
export function advanceSweeps(change: Change): void {
  for (let moved = true; moved; ) {
    moved = false;
    for (const pkg of change.state.packages.filter(({ sweep }) => sweep)) {
      if (isReady(change, pkg)) setGoing(change, hire(change, pkg));
      else if (!isRunning(pkg) || !pkg.agent || pkg.agent.activity === "busy") continue;
      else if (pkg.agent.activity === "due") setGoing(change, pkg as Staffed);
      else if (partsOf(change.state, pkg.sweep?.series).some(isOpen)) continue;
      else closeSweep(change, pkg as Staffed);
      moved = true;
    }
  }
}

function setGoing(change: Change, pkg: Staffed): void {
  if (pkg.sweep?.series !== undefined) return openBatches(change, pkg, pkg.sweep);
  const sweep = { spec: pkg.spec, room: change.state.room, readsFiles: pkg.baseRole !== "scout" };
  change.put({
    ...pkg,
    agent: change.send(pkg.agent, { task: "split", sweep, commands: [], base: layersUnder(change, pkg) }),
  });
}

export function takeSplit(change: Change, pkg: Staffed, { batches, unreadable, writesElsewhere }: SplitOutcome): void {
  if (batches.length + unreadable.length === 0)
    return markStuck(change, pkg, "blocked", {
      reason: "blocked",
      detail: "its forEach matches no file that it may read",
    });
  const series = newSeries(change, pkg.id);
  const { role, baseRole, named, spec, tier, byLead, depth, chain, mergeOrder } = pkg;
  const common = { series, parent: pkg.id, role, baseRole, named, spec, tier, byLead, depth, chain, mergeOrder };
  for (const [place, batch] of batches.entries())
    change.put(newPackage({ ...common, id: `${series}${place + 1}`, batch }));
  if (unreadable.length > 0) {
    const batch = { items: unreadable, areFiles: true };
    change.put(newPackage({ ...common, id: `${series}unreadable`, batch, status: "cancelled", problem: UNREADABLE }));
  }
  // A batch may own its files only if its sweep does, and a child's sweep may own no more than its orchestrator.
  const isOwn = pkg.writes ? pathMatcher([...pkg.writes]) : () => true;
  const ownsItsFiles = batches.every(({ areFiles, items }) => areFiles && items.every(isOwn));
  const sharesWrites = isBuilder(pkg) && (writesElsewhere || !ownsItsFiles);
  openBatches(change, pkg, { crew: 1, series, sharesWrites });
  const items = batches.reduce((sum, batch) => sum + batch.items.length, unreadable.length);
  change.emit("package.split", {
    package: pkg.id,
    items,
    batches: batches.length,
    workers: change.find(pkg.id)?.sweep?.crew ?? 1,
  });
}

const unfinishedBatches = (state: RunState, { sweep }: Pick<PackageState, "sweep">): PackageState[] =>
  partsOf(state, sweep?.series).filter(
    ({ batch, status, problem }) => batch && status !== "accepted" && problem?.reason !== UNREADABLE.reason,
  );

/** Sets every batch that is not in going afresh, with whatever the lead has said to the sweep. */
function openBatches(change: Change, pkg: Staffed, sweep: NonNullable<PackageState["sweep"]>): void {
  const { state } = change;
  const batches = unfinishedBatches(state, { sweep });
  const most =
    pkg.byLead || sweep.sharesWrites ? 1 : Math.min(batches.length, packagesAtOnce(state.caps), state.caps.fanout);
  let { crew } = sweep;
  while (crew < most && takeSeat(state)) crew++;

  const notes = pkg.agent.notes.filter(({ kind }) => kind === "follow_up");
  const after = [...pkg.after, ...pkg.dependsOn];
  for (const batch of batches) {
    const writes = isBuilder(pkg) && !sweep.sharesWrites ? batch.batch?.items : pkg.writes;
    const afresh = { status: "pending", problem: undefined, followUps: 0, agent: unhired(...notes) } as const;
    change.put({ ...batch, ...afresh, spec: pkg.spec, tier: pkg.tier, byLead: pkg.byLead, after, writes });
  }
  change.put({ ...pkg, sweep: { ...sweep, crew }, agent: { ...pkg.agent, activity: "idle", notes: [] } });
}

/** Batches that may write to the same files go one at a time, each on the edits of those before. */
export function onEarlierBatches(change: Change, part: PackageState): PackageState {
  if (!sweepOf(change, part)?.sharesWrites) return part;
  const edited = partsOf(change.state, part.series).filter(hasAcceptedEdits);
  const builtOn = new Set(edited.flatMap(({ after }) => after));
  return { ...part, after: [...part.after, ...idsOf(edited).filter((id) => !builtOn.has(id))] };
}

/** Once one batch has met a cap, so would the rest. */
export function stopAtCap(change: Change, { series }: PackageState): void {
  for (const part of partsOf(change.state, series))
    if (part.status === "pending") cancelPackage(change, part, "a cap was reached");
}

function closeSweep(change: Change, pkg: Staffed): void {
  const { state } = change;
  const series = pkg.sweep?.series ?? "";
  const batches = partsOf(state, series).filter(({ batch }) => batch);
  const unfinished = unfinishedBatches(state, pkg);
  const capped = unfinished.find(({ problem }) => problem?.reason === "cap");
  const { id: parent, tier, byLead, depth, chain } = pkg;
  if (!capped && startDigests(change, batches, { series, parent, tier, byLead, depth, chain })) return;

  // Whatever builds on this package builds on its batches' edits.
  const done = startingAfter(pkg, batches.filter(hasAcceptedEdits));
  const first = capped ?? unfinished[0];
  if (!first) return accept(change, done);
  const detail = `${unfinished.length} of its ${plural(batches.length, "part")} did not come in (${someOf(idsOf(unfinished), 3)}). In "${first.id}": ${first.problem?.detail}`;
  markStuck(change, done, "partial", { reason: capped ? "cap" : "batches", detail });
}
