import { allowsTakeover, type FollowUp } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import { unhired, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { onAcceptedWork } from "../files/layers.ts";
import { freeSeats } from "../limits/seats.ts";
import type { RunState } from "../state.ts";
import { modelOf } from "./dispatch.ts";
import { handback } from "./handbacks.ts";
import { isAccepted, isBuilder, isStuck, type PackageState } from "./package.ts";

/** Sends a package that has come back out again. Returns why that is not allowed, if it is not. */
export function followUp(change: Change, request: FollowUp): string | undefined {
  const pkg = change.find(request.package);
  if (!pkg) return `There is no package "${request.package}".`;
  const refusal = whyNotFollowedUp(change.state, pkg, request) ?? sendOutAgain(change, pkg, request);
  if (!refusal) change.emit("package.followed_up", { package: pkg.id, message: clip(request.message, 500) });
  return refusal;
}

function whyNotFollowedUp(state: RunState, pkg: PackageState, request: FollowUp): string | undefined {
  const { id, parent, status } = pkg;
  if (parent !== undefined) return `"${id}" belongs to "${parent}". Follow that up, or replan, which drops it.`;
  if (!isStuck(pkg) && !isAccepted(pkg))
    return `"${id}" is ${status}. Only a package that has come back can be followed up.`;
  if (pkg.sweep && isAccepted(pkg))
    return `Every batch of "${id}" is accepted, and a follow-up redoes only those that are not. Plan a new package.`;
  if (request.writes?.length && !isBuilder(pkg)) return `"${id}" is not a builder, so it cannot be given writes.`;
  if (request.byLead && !pkg.byLead && !allowsTakeover(state.policy))
    return "This policy does not let you take work over. Escalate it, replan, or report the gap.";
  return undefined;
}

/** A package has the policy's follow-ups, then one escalation to the strong tier and one takeover by the lead. */
function sendOutAgain(change: Change, pkg: PackageState, request: FollowUp): string | undefined {
  const { state } = change;
  const added = pkg.writes ? (request.writes ?? []).filter((path) => !pkg.writes?.includes(path)) : [];
  const note = { kind: "follow_up", message: request.message, writes: added.length > 0 ? added : undefined } as const;
  const reopened = onAcceptedWork(change, {
    ...pkg,
    status: "running",
    inPlan: true,
    problem: undefined,
    news: false,
    writes: pkg.writes && [...pkg.writes, ...added],
    sweep: pkg.sweep && request.writes?.length ? { ...pkg.sweep, sharesWrites: true } : pkg.sweep,
  });
  const mayTakeOver = !pkg.byLead && allowsTakeover(state.policy);
  const mayEscalate = pkg.tier === "fast" && !pkg.byLead && !pkg.byPeer;

  if (!pkg.agent) {
    // It was done in an earlier run, so a new worker takes it up from its report.
    const agent = unhired({ kind: "handbacks", handbacks: [handback(pkg, false)] }, note);
    const byLead = pkg.byLead || request.byLead === true || freeSeats(state) === 0;
    change.put({ ...reopened, agent, status: "pending", byLead, byPeer: undefined, tier: request.tier ?? pkg.tier });
  } else if (request.byLead && mayTakeOver) {
    // A fresh context: what led the worker astray should not lead the lead astray too.
    const agent = { ...pkg.agent, notes: [note] };
    change.put({ ...reopened, agent, status: "pending", byLead: true, byPeer: undefined, followUps: 0 });
  } else if (request.tier === "strong" && mayEscalate) {
    const escalated = change.put({ ...reopened, agent: wake(pkg.agent, note), tier: "strong", followUps: 0 });
    change.emit("package.escalated", { package: pkg.id, model: modelOf(state, escalated) });
  } else if (added.length > 0) {
    // Needing another path is no fault of the builder's, so it does not use a follow-up.
    change.put({ ...reopened, agent: wake(pkg.agent, note) });
  } else if (hasFollowUpLeft(state, pkg)) {
    change.put({ ...reopened, agent: wake(pkg.agent, note), followUps: pkg.followUps + 1 });
  } else {
    const ways = [mayEscalate && 'set tier to "strong"', mayTakeOver && "set byLead", "replan", "answer without it"];
    return `"${pkg.id}" has had its follow-up. You can ${ways.filter(Boolean).join(", or ")}.`;
  }
  return undefined;
}

/** A challenge uses one too. */
export const hasFollowUpLeft = ({ policy }: RunState, { followUps }: PackageState): boolean =>
  followUps < policy.followUps;
