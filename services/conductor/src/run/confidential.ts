import type { Plan } from "@tutti/contract";
import type { Change } from "./change.ts";
import { finish } from "./finish.ts";

/**
 * A plan that calls the work confidential binds the run from then on, whatever becomes of that plan.
 * False if the run has ended for want of a marked model.
 */
export function keepConfidential(change: Change, { assessment }: Plan): boolean {
  const { state } = change;
  if (assessment?.dataSensitivity !== "confidential") return true;
  if (!state.confidentialModels) {
    const message =
      "The work was assessed as confidential, and no model is marked for that in TUTTI_CONFIDENTIAL_MODELS.";
    finish(change, { code: "no_confidential_model", message });
    return false;
  }
  state.models = state.confidentialModels;
  state.hasPeer = false;
  for (const pkg of state.packages)
    if (pkg.byPeer && pkg.status === "pending") change.put({ ...pkg, byPeer: undefined, byLead: true });
  return true;
}
