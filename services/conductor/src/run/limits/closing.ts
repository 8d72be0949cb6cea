import type { Change } from "../change.ts";
import { cancelOpenPackages, cancelPackage } from "../work/endings.ts";
import { isOutOfBudget, isRunning } from "../work/package.ts";

/** From now on no package starts. Once those under way are in, the lead answers with what there is. */
export function close(change: Change, reason: string): void {
  if (change.state.closing) return;
  change.state.closing = reason;
  change.emit("run.closing", { reason });
}

export function cancelUnstarted(change: Change): void {
  const { closing, packages } = change.state;
  if (!closing) return;
  for (const pkg of packages) if (pkg.status === "pending") cancelPackage(change, pkg, closing);
}

/** One worker's call may be too large while another's still fits, so the run closes only once all have tried. */
export function closeAtCap(change: Change): void {
  const { packages } = change.state;
  const capped = packages.some(isRunning) ? undefined : packages.find(isOutOfBudget);
  if (!capped?.problem) return;
  close(change, capped.problem.detail);
  cancelOpenPackages(change, "a cap was reached");
}
