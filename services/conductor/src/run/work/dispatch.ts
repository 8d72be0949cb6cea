import { type Note, roleKey } from "@tutti/shared/protocol";
import { type Agent, newAgent, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { layersUnder } from "../files/layers.ts";
import { packagesAtOnce, takesSeat } from "../limits/seats.ts";
import { assignUnitReview } from "../review/of-unit.ts";
import type { RunState } from "../state.ts";
import { onEarlierBatches } from "../sweeps/batches.ts";
import { isPart, sweepOf } from "../sweeps/parts.ts";
import { handbacksOf } from "./handbacks.ts";
import type { PackageState, Staffed } from "./package.ts";

/** A package starts once its inputs are accepted, and the lead has seen those that are checkpoints. */
export function isReady(change: Change, pkg: PackageState): boolean {
  if (pkg.status !== "pending") return false;
  const isAwaited = (id: string): boolean => {
    const input = change.find(id);
    return input?.status !== "accepted" || input.checkpoint;
  };
  // From the end, since the last of a long line is the likeliest still to be out.
  return isPart(pkg) || (pkg.after.findLast(isAwaited) ?? pkg.dependsOn.findLast(isAwaited)) === undefined;
}

/** Fills the free places: first with work that is to go on, then with new work, the longest chain first. */
export function dispatchPackages(change: Change): void {
  const { packages, caps } = change.state;
  const places = new Places(change, packagesAtOnce(caps));
  for (const pkg of packages) if (!pkg.sweep && inHand(pkg).activity === "busy") places.take(pkg);
  if (places.free <= 0) return;

  const due = packages.filter((pkg) => inHand(pkg).activity === "due");
  const pending = packages.filter(({ status }) => status === "pending").sort((a, b) => b.chain - a.chain);
  for (const pkg of [...due, ...pending]) {
    if (places.free <= 0) return;
    if (!places.admits(pkg)) continue;
    if (pkg.unitReview?.agent.activity === "due") assignUnitReview(change, pkg, pkg.unitReview);
    else if (pkg.status !== "pending") assignWorker(change, pkg as Staffed);
    else if (isReady(change, pkg)) assignWorker(change, hire(change, onEarlierBatches(change, pkg)));
    else continue;
    places.take(pkg);
  }
}

/** The packages that are at work at once. Passes go one at a time, and a sweep's parts no more than it has seats. */
class Places {
  free: number;
  private readonly change: Change;
  private hasPass = false;
  private readonly bySeries = new Map<string | undefined, number>();

  constructor(change: Change, count: number) {
    this.change = change;
    this.free = count;
  }

  admits(pkg: PackageState): boolean {
    if (this.hasPass && inHand(pkg).isPass) return false;
    return !isPart(pkg) || (this.bySeries.get(pkg.series) ?? 0) < (sweepOf(this.change, pkg)?.crew ?? 1);
  }

  take(pkg: PackageState): void {
    this.free--;
    this.hasPass ||= inHand(pkg).isPass;
    this.bySeries.set(pkg.series, (this.bySeries.get(pkg.series) ?? 0) + 1);
  }
}

/** Who has the package in hand: its worker, or the skeptic of its diff. */
function inHand({ agent, byLead, unitReview }: PackageState): { activity?: Agent["activity"]; isPass: boolean } {
  const isReviewed = unitReview !== undefined && unitReview.agent.activity !== "idle";
  return isReviewed
    ? { activity: unitReview.agent.activity, isPass: unitReview.isPass }
    : { activity: agent?.activity, isPass: byLead };
}

/** Gives a pending package a new agent, and that agent its brief. */
export function hire(change: Change, pkg: PackageState): Staffed {
  const { state } = change;
  const { role, byLead, byPeer } = pkg;
  const hires = pkg.hires + 1;
  const id = `${byLead ? "pass" : byPeer ? "peer" : pkg.baseRole}${hires > 1 ? `.${hires}` : ""}:${pkg.id}`;
  if (takesSeat(pkg)) state.workers++;
  change.emit("package.started", {
    package: pkg.id,
    role,
    agent: id,
    model: modelOf(state, pkg),
    byLead,
    parent: pkg.parent || undefined,
  });
  return {
    ...pkg,
    status: "running",
    hires,
    agent: newAgent(id, ...(pkg.sweep ? [] : [briefOf(change, pkg)]), ...(pkg.agent?.notes ?? [])),
  };
}

/** Stops its worker, which then goes on from the brief as it now stands. */
export function briefAgain(change: Change, pkg: Staffed): void {
  change.put({ ...pkg, agent: wake(change.halt(pkg.agent), { ...briefOf(change, pkg), revised: true }) });
}

function briefOf(change: Change, pkg: PackageState): Extract<Note, { kind: "brief" }> {
  const { role, spec, parent = "", digests } = pkg;
  const batch = pkg.batch && { items: pkg.batch.items, areFiles: pkg.batch.areFiles };
  const needed = ((batch && change.find(parent)) ?? pkg).dependsOn.flatMap((id) => change.find(id) ?? []);
  const inputs = digests ? [...digests] : handbacksOf(change.state, needed, () => true);
  return { kind: "brief", role, contract: change.state.contract ?? "", spec, inputs, batch };
}

function assignWorker(change: Change, pkg: Staffed): void {
  const { id, spec, writes, edits, named, byPeer, batch } = pkg;
  const post = {
    role: pkg.baseRole,
    named: named && roleKey(named),
    byPeer,
    model: modelOf(change.state, pkg),
    package: { id, spec, writes, edits, mustRead: batch?.areFiles ? batch.items : undefined },
    base: layersUnder(change, pkg),
  };
  change.put({ ...pkg, agent: change.assign(pkg.agent, post) });
}

export const modelOf = ({ models }: RunState, { byLead, byPeer, tier }: PackageState): string =>
  byPeer ? "peer" : models[byLead ? "lead" : tier];
