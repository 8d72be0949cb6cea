import type { Plan } from "@tutti/contract";
import type { Change } from "../change.ts";
import { finish } from "../finish.ts";
import { startUnitReview } from "../review/of-unit.ts";
import { haltReviewer } from "../review/verdicts.ts";
import { briefAgain } from "../work/dispatch.ts";

/**
 * A plan that calls the work confidential binds the run from then on, whatever becomes of that plan.
 * False if the run has ended for want of a marked model.
 */
export function keepConfidential(change: Change, { assessment }: Plan): boolean {
  const { state } = change;
  if (assessment?.dataSensitivity !== "confidential" || state.confidential) return true;
  // Also if the run ends here, so that one which continues it is bound.
  state.confidential = true;
  if (!state.confidentialModels) {
    const message =
      "The work was assessed as confidential, and no model is marked for that in TUTTI_CONFIDENTIAL_MODELS.";
    finish(change, { code: "no_confidential_model", message });
    return false;
  }
  state.models = state.confidentialModels;
  state.hasPeer = false;
  recallFromPeer(change);
  reassignWork(change);
  return true;
}

/** An assignment fixes its model, fallbacks and tools, so whoever is at work on a package starts a new one. */
function reassignWork(change: Change): void {
  for (const pkg of change.state.packages) {
    const { agent, unitReview } = pkg;
    if (!agent || pkg.sweep) continue;
    if (agent.activity === "busy") briefAgain(change, { ...pkg, agent });
    else if (unitReview?.agent.activity === "busy")
      startUnitReview(change, { ...pkg, agent, unitReview: haltReviewer(change, unitReview) });
  }
}

/** Work that the peer has, or is about to be given again, goes on as a pass once the run may no longer use it. */
export function recallFromPeer(change: Change): void {
  if (change.state.hasPeer) return;
  for (const pkg of change.state.packages) {
    const isBack = pkg.status === "cancelled" || (pkg.status !== "pending" && pkg.agent?.activity === "idle");
    if (!pkg.byPeer || isBack) continue;
    const agent = pkg.agent && { ...change.halt(pkg.agent), notes: pkg.agent.notes };
    change.put({ ...pkg, agent, status: "pending", byPeer: undefined, byLead: true });
  }
}
