import type { Change } from "../change.ts";

/** Failed checks, conflicts and failed reviews draw on one count of repairs. False when none is left. */
export function startRepair(change: Change): boolean {
  const { state } = change;
  if (state.repairs >= state.policy.repairs) return false;
  state.repairs++;
  change.emit("repair.started", { repair: state.repairs });
  for (const pkg of state.packages)
    if (pkg.status === "accepted" && pkg.followUps > 0) change.put({ ...pkg, followUps: 0 });
  return true;
}
