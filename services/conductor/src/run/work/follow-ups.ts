import type { FollowUp } from "@tutti/contract";
import { clip } from "@tutti/shared/protocol";
import { newAgent, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { onAcceptedWork } from "../files/layers.ts";
import { freeSeats } from "../limits/seats.ts";
import { modelOf } from "./dispatch.ts";
import { handback } from "./handbacks.ts";
import { isBuilder, isStuck, type PackageState, type Staffed } from "./package.ts";

/**
 * One follow-up for each package; after it, one escalation to the strong tier and one takeover by the lead.
 * Returns why this one is not allowed, if it is not.
 */
export function followUp(change: Change, request: FollowUp): string | undefined {
  const pkg = change.find(request.package);
  if (!pkg) return `There is no package "${request.package}".`;
  if (pkg.parent !== undefined)
    return `"${pkg.id}" belongs to "${pkg.parent}". Follow that up, or replan, which drops it.`;
  if (!(isStuck(pkg) || pkg.status === "accepted")) {
    return `"${pkg.id}" is ${pkg.status}. Only a package that has come back can be followed up.`;
  }
  if (pkg.sweep && pkg.status === "accepted")
    return `Every batch of "${pkg.id}" is accepted, and a follow-up redoes only those that are not. Plan a new package.`;
  const added = pkg.writes ? (request.writes ?? []).filter((path) => !pkg.writes?.includes(path)) : [];
  if (request.writes?.length && !isBuilder(pkg)) return `"${pkg.id}" is not a builder, so it cannot be given writes.`;
  const writes = pkg.writes && [...pkg.writes, ...added];
  const sweep = pkg.sweep && request.writes?.length ? { ...pkg.sweep, sharesWrites: true } : pkg.sweep;
  const afresh = { status: "running", inPlan: true, problem: undefined, news: false } as const;
  const reopened: Staffed = onAcceptedWork(change, {
    ...pkg,
    agent: pkg.agent ?? newAgent(""),
    writes,
    sweep,
    ...afresh,
  });
  const note = { kind: "follow_up", message: request.message, writes: added.length > 0 ? added : undefined } as const;

  const mayTakeOver = !pkg.byLead && change.state.policy.whenStuck !== "report";
  if (request.byLead && !pkg.byLead && !mayTakeOver)
    return "This policy does not let you take work over. Escalate it, replan, or report the gap.";
  if (!pkg.agent) {
    // It was done in an earlier run, so a new worker takes it up from its report.
    const handbacks = [handback(pkg, false)];
    const byLead = pkg.byLead || request.byLead === true || freeSeats(change.state) === 0;
    const agent = newAgent("", { kind: "handbacks", handbacks }, note);
    change.put({ ...reopened, agent, status: "pending", byLead, byPeer: undefined, tier: request.tier ?? pkg.tier });
  } else if (request.byLead && mayTakeOver) {
    // A fresh context: what led the worker astray should not lead the lead astray too.
    const agent = { ...pkg.agent, notes: [note] };
    change.put({ ...reopened, agent, status: "pending", byLead: true, byPeer: undefined, followUps: 0 });
  } else if (request.tier === "strong" && canEscalate(pkg)) {
    const escalated = change.put({ ...reopened, agent: wake(pkg.agent, note), tier: "strong", followUps: 0 });
    change.emit("package.escalated", { package: pkg.id, model: modelOf(change.state, escalated) });
  } else if (added.length > 0) {
    // Needing another path is no fault of the builder's, so it does not use the follow-up.
    change.put({ ...reopened, agent: wake(pkg.agent, note) });
  } else if (pkg.followUps < change.state.policy.followUps) {
    change.put({ ...reopened, agent: wake(pkg.agent, note), followUps: pkg.followUps + 1 });
  } else {
    const ways = [
      canEscalate(pkg) && 'set tier to "strong"',
      mayTakeOver && "set byLead",
      "replan",
      "answer without it",
    ];
    return `"${pkg.id}" has had its follow-up. You can ${ways.filter(Boolean).join(", or ")}.`;
  }
  change.emit("package.followed_up", { package: pkg.id, message: clip(request.message, 500) });
  return undefined;
}

const canEscalate = ({ tier, byLead, byPeer }: PackageState): boolean => tier === "fast" && !byLead && !byPeer;
