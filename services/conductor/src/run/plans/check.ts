import { allowsTakeover, LIMITS, type Plan, type WorkPackage } from "@tutti/contract";
import { plural, someOf } from "@tutti/shared/protocol";
import { commandsOf } from "../files/checks.ts";
import { fingerprint } from "../fingerprint.ts";
import { freeSeats, passesOnly, reviewerSeats } from "../limits/seats.ts";
import { mayBeReviewed } from "../review/tier.ts";
import type { RunState } from "../state.ts";
import { asksForSweep } from "../sweeps/parts.ts";
import { isRunning, isStuck, type PackageState } from "../work/package.ts";
import { chainLengths, groupFaults, idFaults } from "./graph.ts";
import type { Author } from "./proposal.ts";
import { checkRole, type PackageRole } from "./role-check.ts";
import { routeFaults } from "./route-check.ts";

export type CheckedPackage = PackageRole & {
  spec: WorkPackage;
  fingerprint: string;
  briefing: string;
  byLead: boolean;
  byPeer?: true;
  overflowed?: true;
  chain: number;
  /** Work on it that is accepted or under way, and that the new plan keeps. */
  kept?: PackageState;
};

export type PlanCheck = { ok: true; packages: CheckedPackage[] } | { ok: false; reasons: string[] };

/** `parent`: the child orchestrator whose plan it is. */
export type Origin = { by: Author; parent?: PackageState };

const MOST_REASONS = 12;
/** How many refusals in a row it takes before a planner is given up on. */
export const MOST_REFUSALS = 3;

/** Nothing of a plan starts unless all of it passes. */
export function checkPlan(state: RunState, plan: Plan, { by, parent }: Origin): PlanCheck {
  const existing = new Map(state.packages.map((pkg) => [pkg.id, pkg]));
  const { chains, cycle } = chainLengths(plan.packages);
  const reasons = [...idFaults(plan.packages, existing, parent)];
  if (cycle.length > 0) reasons.push(`These packages wait for each other in a cycle: ${someOf(cycle)}.`);
  if (state.policy.schedule === "groups") reasons.push(...groupFaults(plan.packages));

  const packages: CheckedPackage[] = [];
  for (const spec of plan.packages) {
    const role = checkRole(state, spec, parent);
    if ("fault" in role) reasons.push(role.fault);
    else
      packages.push({
        spec,
        ...role,
        ...hashesOf(spec, role, plan),
        byLead: spec.byLead === true || passesOnly(state.caps),
        chain: chains.get(spec.id) ?? 0,
      });
  }
  markKept(packages, existing);
  reasons.push(
    ...repeatFaults(state, packages, existing),
    ...seatFaults(state, packages, parent),
    ...checkFaults(state, plan),
  );
  if (state.policy.planner === "routed" && by === "lead" && !parent)
    reasons.push(...routeFaults(state, plan, packages));
  return reasons.length > 0 ? { ok: false, reasons: reasons.slice(0, MOST_REASONS) } : { ok: true, packages };
}

function hashesOf(
  spec: WorkPackage,
  { baseRole, named }: PackageRole,
  { constraints }: Plan,
): Pick<PackageState, "fingerprint" | "briefing"> {
  const { objective, reads = [], excludes = [], writes = [], context, acceptance, tier = "fast" } = spec;
  return {
    fingerprint: fingerprint([named?.name ?? baseRole, objective, reads, excludes, writes, spec.forEach ?? spec.items]),
    briefing: fingerprint([context, acceptance, tier, constraints]),
  };
}

/** Work is kept if the plan asks for the same, from the same inputs. Accepted edits are kept whatever their inputs. */
function markKept(packages: CheckedPackage[], existing: Map<string, PackageState>): void {
  const redone = new Set<string>();
  // A package's inputs have longer chains than it has, so they are settled first.
  for (const checked of packages.toSorted((a, b) => b.chain - a.chain)) {
    const old = existing.get(checked.spec.id);
    const inputs = checked.spec.dependsOn ?? [];
    const sameInputs = inputs.every((id) => old?.dependsOn.includes(id) && !redone.has(id));
    const usable =
      old?.status === "accepted"
        ? old.edits || !inputs.some((id) => redone.has(id))
        : old?.status === "running" && sameInputs;
    if (usable && old?.fingerprint === checked.fingerprint) checked.kept = old;
    else redone.add(checked.spec.id);
  }
}

function* repeatFaults(
  { policy }: RunState,
  packages: CheckedPackage[],
  existing: Map<string, PackageState>,
): Iterable<string> {
  for (const { spec, fingerprint: asked, byLead, kept } of packages) {
    const old = existing.get(spec.id);
    if (old?.status === "accepted" && (old.edits || (old.sweep && old.baseRole === "builder")) && !kept) {
      yield `"${spec.id}" is accepted, and its changes are kept. Give new work a new id, or follow it up.`;
    }
    if (old && isStuck(old) && byLead && !old.byLead && !allowsTakeover(policy))
      yield `"${spec.id}" is stuck, and this policy does not let you take it over.`;
    if (!old || !isStuck(old) || old.fingerprint !== asked || old.byLead !== byLead) continue;
    if (old.tier === "fast" && spec.tier === "strong") continue;
    yield `"${spec.id}" is stuck, and this plan asks for it in the same way. Change its objective, or leave it out.`;
  }
}

/** Where the policy lets work overflow, the packages past the seats are marked for that instead of being refused. */
function* seatFaults(state: RunState, packages: CheckedPackage[], parent: PackageState | undefined): Iterable<string> {
  const { caps, policy } = state;
  const workers = packages.filter(({ byLead, kept }) => !byLead && !kept);
  const seats = freeSeats(state, (pkg) => pkg.parent === parent?.id);
  const atWork = Math.min(caps.fanout, packages.filter(({ kept }) => kept && isRunning(kept) && !kept.byLead).length);
  const fanout = caps.fanout - atWork;
  const needs = `The plan needs ${plural(workers.length, "new worker")}`;
  const advice = "Merge packages, or mark some byLead.";
  if (policy.overflow) {
    for (const pkg of workers.slice(Math.min(seats, fanout)))
      Object.assign(pkg, { overflowed: true }, state.hasPeer && suitsPeer(pkg) ? { byPeer: true } : { byLead: true });
  } else if (workers.length > seats) {
    const reviewers = reviewerSeats(state);
    const kept = reviewers > 0 ? `, ${reviewers} kept for the reviewer${reviewers > 1 ? "s" : ""}` : "";
    yield `${needs} but has room for ${seats}: caps.agents is ${caps.agents}${kept}, and ${state.workers} have been used. ${advice}`;
  } else if (workers.length > fanout) {
    yield `${needs} but caps.fanout is ${caps.fanout}${atWork > 0 ? `, and ${atWork} are still at work` : ""}. ${advice}`;
  }
}

/** A peer cannot be held to a role's narrower tools, nor plan for others, nor show what it read. */
const suitsPeer = ({ spec, named, baseRole }: CheckedPackage): boolean =>
  !named && !asksForSweep(spec) && baseRole !== "orchestrator" && baseRole !== "scout";

function* checkFaults(state: RunState, { checks = [], changesTests }: Plan): Iterable<string> {
  if (checks.length > 0 && !state.hasWorkspace) yield "This run has no workspace to run checks in.";
  if (new Set([...commandsOf(state), ...checks]).size > LIMITS.checks) {
    yield `A run may have ${LIMITS.checks} checks at most.`;
  }
  if (changesTests && !state.changesTests && !mayBeReviewed(state)) {
    yield `Changes to tests need a review, which the pinned tier rules out. Only the request itself can allow them.`;
  }
}
