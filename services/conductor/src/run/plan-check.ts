import { LIMITS, type Plan, type WorkPackage } from "@tutti/contract";
import { plural, someOf, WORKER_ROLES, type WorkerRole } from "@tutti/shared/protocol";
import { fingerprint } from "./fingerprint.ts";
import { mayBeReviewed } from "./router.ts";
import { freeSeats, passesOnly, reviewerSeats } from "./seats.ts";
import { isStuck, type PackageState, type RunState } from "./state.ts";

export type CheckedPackage = {
  spec: WorkPackage;
  baseRole: WorkerRole;
  fingerprint: string;
  byLead: boolean;
  chain: number;
  /** Work on it that is accepted or under way, and that the new plan keeps. */
  kept?: PackageState;
};

export type PlanCheck = { ok: true; packages: CheckedPackage[] } | { ok: false; reasons: string[] };

const MOST_REASONS = 12;

/** A name such as `api-explorer` is a specialisation of its last word. */
function baseRoleOf(role: string): WorkerRole | undefined {
  const words = role.trim().toLowerCase();
  return WORKER_ROLES.find((base) => words.split(/[\s_-]+/).at(-1) === base);
}

export function checkPlan(state: RunState, plan: Plan): PlanCheck {
  const existing = new Map(state.packages.map((pkg) => [pkg.id, pkg]));
  const { chains, cycle } = chainLengths(plan.packages);
  const reasons = [...idFaults(plan.packages, existing)];
  if (cycle.length > 0) reasons.push(`These packages wait for each other in a cycle: ${someOf(cycle)}.`);

  const packages: CheckedPackage[] = [];
  for (const spec of plan.packages) {
    const baseRole = baseRoleOf(spec.role);
    if (!baseRole) reasons.push(unknownRole(spec));
    else if ((baseRole === "explorer" || baseRole === "builder") && !state.hasWorkspace) {
      reasons.push(
        `"${spec.id}" is for ${baseRole === "builder" ? "a" : "an"} ${baseRole}, but this run has no workspace. Use a specialist.`,
      );
    } else if (baseRole !== "builder" && spec.writes?.length) {
      reasons.push(`"${spec.id}" has writes, but only a builder can write.`);
    } else {
      const byLead = spec.byLead === true || passesOnly(state.caps);
      const asked = fingerprint([baseRole, spec.objective, spec.reads ?? [], spec.excludes ?? [], spec.writes ?? []]);
      packages.push({ spec, baseRole, fingerprint: asked, byLead, chain: chains.get(spec.id) ?? 0 });
    }
  }
  markKept(packages, existing);
  reasons.push(...repeatFaults(packages, existing), ...capFaults(state, packages), ...checkFaults(state, plan));
  return reasons.length > 0 ? { ok: false, reasons: reasons.slice(0, MOST_REASONS) } : { ok: true, packages };
}

function unknownRole({ id, role }: WorkPackage): string {
  const hint = /verif|review/i.test(role) ? " The answer is reviewed without a package for it." : "";
  return `"${id}" has the unknown role "${role}". The roles are ${WORKER_ROLES.join(", ")}.${hint}`;
}

function* idFaults(specs: WorkPackage[], existing: Map<string, PackageState>): Iterable<string> {
  const ids = new Set<string>();
  for (const { id } of specs) {
    if (ids.has(id)) yield `Two packages have the id "${id}".`;
    ids.add(id);
  }
  for (const { id, dependsOn = [] } of specs) {
    const missing = dependsOn.filter((input) => !ids.has(input) && existing.get(input)?.status !== "accepted");
    if (missing.length > 0) yield `"${id}" depends on ${someOf(missing)}, which is neither in this plan nor accepted.`;
  }
}

/** Peels off the packages that nothing waits for. Whatever cannot be peeled is in a cycle, or feeds one. */
function chainLengths(specs: WorkPackage[]): { chains: Map<string, number>; cycle: string[] } {
  const nodes = new Map(specs.map((spec) => [spec.id, { spec, dependents: 0, chain: 0 }]));
  const inputsOf = (spec: WorkPackage) => (spec.dependsOn ?? []).flatMap((id) => nodes.get(id) ?? []);
  for (const { spec } of nodes.values()) for (const input of inputsOf(spec)) input.dependents++;
  const peeled = [...nodes.values()].filter(({ dependents }) => dependents === 0);
  for (const { spec, chain } of peeled) {
    for (const input of inputsOf(spec)) {
      input.chain = Math.max(input.chain, chain + 1);
      if (--input.dependents === 0) peeled.push(input);
    }
  }
  const chains = new Map(peeled.map(({ spec, chain }) => [spec.id, chain]));
  return { chains, cycle: [...nodes.keys()].filter((id) => !chains.has(id)) };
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

function* repeatFaults(packages: CheckedPackage[], existing: Map<string, PackageState>): Iterable<string> {
  for (const { spec, fingerprint: asked, byLead, kept } of packages) {
    const old = existing.get(spec.id);
    if (old?.status === "accepted" && old.edits && !kept) {
      yield `"${spec.id}" is accepted, and its changes are kept. Give new work a new id, or follow it up.`;
    }
    if (!old || !isStuck(old) || old.fingerprint !== asked || old.byLead !== byLead) continue;
    if (old.tier === "fast" && spec.tier === "strong") continue;
    yield `"${spec.id}" is stuck, and this plan asks for it in the same way. Change its objective, or leave it out.`;
  }
}

function* capFaults(state: RunState, packages: CheckedPackage[]): Iterable<string> {
  const workers = packages.filter(({ byLead, kept }) => !byLead && !kept).length;
  const advice = "Merge packages, or mark some byLead.";
  if (workers > freeSeats(state)) {
    const reviewer = reviewerSeats(state) > 0 ? ", one is kept for the reviewer" : "";
    const seats = `caps.agents is ${state.caps.agents}${reviewer}, and ${state.workers} have been used`;
    yield `The plan needs ${plural(workers, "new worker")} but has room for ${freeSeats(state)}: ${seats}. ${advice}`;
  } else if (workers > state.caps.fanout) {
    yield `The plan needs ${plural(workers, "new worker")} but caps.fanout is ${state.caps.fanout}. ${advice}`;
  }
}

function* checkFaults(state: RunState, { checks = [], changesTests }: Plan): Iterable<string> {
  if (checks.length > 0 && !state.hasWorkspace) yield "This run has no workspace to run checks in.";
  if (new Set([...state.checks.map(({ command }) => command), ...checks]).size > LIMITS.checks) {
    yield `A run may have ${LIMITS.checks} checks at most.`;
  }
  if (changesTests && !state.changesTests && !mayBeReviewed(state)) {
    yield `Changes to tests need a review, which the pinned tier rules out. Only the request itself can allow them.`;
  }
}
