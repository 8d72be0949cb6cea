import { type Note, roleKey } from "@tutti/shared/protocol";
import { type Agent, newAgent } from "../agents.ts";
import type { Change } from "../change.ts";
import { layersUnder } from "../files/layers.ts";
import { recallFromPeer } from "../limits/confidential.ts";
import { packagesAtOnce, takesSeat } from "../limits/seats.ts";
import { assignUnitReview } from "../review/of-unit.ts";
import type { RunState } from "../state.ts";
import { advanceSweeps, onEarlierBatches } from "../sweeps/batches.ts";
import { digestForLead } from "../sweeps/digests.ts";
import { isPart } from "../sweeps/parts.ts";
import { cancelPackage } from "./endings.ts";
import { handbacksOf } from "./handbacks.ts";
import { wakeOrchestrators } from "./orchestrators.ts";
import type { PackageState, Staffed } from "./package.ts";

/** A package starts once its inputs are accepted, and the lead has seen those that are checkpoints. */
export const isReady = (change: Change, pkg: PackageState): boolean =>
  pkg.status === "pending" &&
  (isPart(pkg) ||
    [...pkg.dependsOn, ...pkg.after].every((id) => {
      const input = change.find(id);
      return input?.status === "accepted" && !input.checkpoint;
    }));

export function schedulePackages(change: Change): void {
  const { state } = change;
  if (state.closing) {
    for (const pkg of state.packages) if (pkg.status === "pending") cancelPackage(change, pkg, state.closing);
  }
  recallFromPeer(change);
  advanceSweeps(change);
  wakeOrchestrators(change);
  digestForLead(change);
  const busy = state.packages.filter((pkg) => !pkg.sweep && inHand(pkg).activity === "busy");
  let room = packagesAtOnce(state.caps) - busy.length;
  let passUnderWay = busy.some((pkg) => inHand(pkg).isPass);
  const hasNoSeat = ({ series, parent = "" }: PackageState): boolean =>
    series !== undefined &&
    busy.filter((pkg) => pkg.series === series).length >= (change.find(parent)?.sweep?.crew ?? 1);

  const resuming = state.packages.filter((pkg) => inHand(pkg).activity === "due");
  const ready = state.packages.filter((pkg) => isReady(change, pkg)).sort((a, b) => b.chain - a.chain);
  for (const pkg of [...resuming, ...ready]) {
    const { isPass } = inHand(pkg);
    if (room <= 0) return;
    if ((isPass && passUnderWay) || hasNoSeat(pkg)) continue;
    if (pkg.unitReview?.agent.activity === "due") assignUnitReview(change, pkg, pkg.unitReview);
    else
      assignWorker(change, pkg.status === "pending" ? hire(change, onEarlierBatches(change, pkg)) : (pkg as Staffed));
    busy.push(pkg);
    passUnderWay ||= isPass;
    room--;
  }
}

/** Who has the package in hand: its worker, or the skeptic of its diff. */
function inHand({ agent, byLead, unitReview }: PackageState): { activity?: Agent["activity"]; isPass: boolean } {
  const isReviewed = unitReview !== undefined && unitReview.agent.activity !== "idle";
  return isReviewed
    ? { activity: unitReview.agent.activity, isPass: unitReview.isPass }
    : { activity: agent?.activity, isPass: byLead };
}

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

export function briefOf(change: Change, pkg: PackageState): Extract<Note, { kind: "brief" }> {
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
