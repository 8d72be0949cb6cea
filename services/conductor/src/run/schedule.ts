import type { Change } from "./change.ts";
import { scheduleBaseline } from "./files/baseline.ts";
import { watchCleanup } from "./files/cleanup.ts";
import { scheduleIntegration } from "./files/integration.ts";
import { scheduleLead } from "./lead/waking.ts";
import { close } from "./limits/closing.ts";
import { askAboutCalls } from "./people/gated-calls.ts";
import { scheduleDesign } from "./plans/design.ts";
import { isUnderReview, scheduleReviewers } from "./review/of-answer.ts";
import { schedulePackages } from "./work/dispatch.ts";
import { cancelOpenPackages } from "./work/endings.ts";
import { isOutOfBudget, isRunning } from "./work/package.ts";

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
  // One worker's call may be too large while another's still fits, so the run closes only once all have tried.
  const capped = state.packages.some(isRunning) ? undefined : state.packages.find(isOutOfBudget);
  if (capped?.problem) {
    close(change, capped.problem.detail);
    cancelOpenPackages(change, "a cap was reached");
  }
  scheduleIntegration(change);
  if (state.cleanup) watchCleanup(change);
  else scheduleLead(change);
}
