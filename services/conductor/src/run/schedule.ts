import type { Change } from "./change.ts";
import { scheduleBaseline } from "./files/baseline.ts";
import { watchCleanup } from "./files/cleanup.ts";
import { scheduleIntegration } from "./files/integration.ts";
import { scheduleLead } from "./lead/waking.ts";
import { cancelUnstarted, closeAtCap } from "./limits/closing.ts";
import { recallFromPeer } from "./limits/confidential.ts";
import { askAboutCalls } from "./people/gated-calls.ts";
import { scheduleDesign } from "./plans/design.ts";
import { isUnderReview, scheduleReviewers } from "./review/of-answer.ts";
import { advanceSweeps } from "./sweeps/batches.ts";
import { digestForLead } from "./sweeps/digests.ts";
import { dispatchPackages } from "./work/dispatch.ts";
import { wakeOrchestrators } from "./work/orchestrators.ts";

/** Sets going whatever can go. It ends every step, so a live run always has someone at work or waits for a person. */
export function schedule(change: Change): void {
  const { state } = change;
  if (state.end) return;
  askAboutCalls(change);
  if (state.waiting) return;
  scheduleBaseline(change);
  if (state.gate) return;
  if (state.design) return scheduleDesign(change, state.design);
  if (isUnderReview(state)) return scheduleReviewers(change);

  schedulePackages(change);
  closeAtCap(change);
  scheduleIntegration(change);
  if (state.cleanup) watchCleanup(change);
  else scheduleLead(change);
}

function schedulePackages(change: Change): void {
  cancelUnstarted(change);
  recallFromPeer(change);
  advanceSweeps(change);
  wakeOrchestrators(change);
  digestForLead(change);
  dispatchPackages(change);
}
