import { type Note, plural } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { isAccepted, isBuilder, isStuck } from "../work/package.ts";
import { close } from "./closing.ts";

/** Failed checks, conflicts and failed reviews draw on one count of repairs. False when none is left. */
export function startRepair(change: Change): boolean {
  const { state } = change;
  if (state.repairs >= state.policy.repairs) return false;
  state.repairs++;
  change.emit("repair.started", { repair: state.repairs });
  // So that the lead can send the fault back to whoever made it.
  for (const pkg of state.packages) if (isAccepted(pkg) && pkg.followUps > 0) change.put({ ...pkg, followUps: 0 });
  return true;
}

/** `forBuilder` goes straight to the only builder. Otherwise the lead, who is told of every merge, decides. */
export function repairChanges(change: Change, trouble: string, forBuilder?: Note): void {
  const { state } = change;
  // Work that is known to be unfinished is expected to fail, and is the lead's to sort out.
  if (state.closing || state.cleanup || state.packages.some((pkg) => pkg.inPlan && isStuck(pkg))) return;
  if (!startRepair(change)) return close(change, `${trouble} after ${plural(state.repairs, "repair")}`);

  const [only, ...others] = state.packages.filter((pkg) => isBuilder(pkg) && isAccepted(pkg));
  if (!forBuilder || !only?.agent || only.parent !== undefined || only.sweep || others.length > 0) return;
  change.put({ ...only, agent: wake(only.agent, forBuilder), status: "running", inPlan: true, news: false });
  change.emit("package.followed_up", { package: only.id, message: "The checks failed on its changes." });
}
