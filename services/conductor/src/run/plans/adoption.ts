import type { Plan, WorkPackage } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { addChecks } from "../files/checks.ts";
import { gist } from "../fingerprint.ts";
import { markUnits } from "../review/of-unit.ts";
import { graverClass, raiseTier, tierForAnyPlan, tierForPlannedWork, tierForRisk } from "../review/tier.ts";
import type { RunState } from "../state.ts";
import { asksForSweep } from "../sweeps/parts.ts";
import { briefAgain } from "../work/dispatch.ts";
import { cancelPackage, dropPackage } from "../work/endings.ts";
import { childrenOf, idsOf, isBuilder, isOwed, isRunning, newPackage, type PackageState } from "../work/package.ts";
import type { CheckedPackage, Origin } from "./check.ts";
import { barriersOf, groupsOf } from "./graph.ts";
import { putInOrder } from "./order.ts";
import type { Author } from "./proposal.ts";
import { roleName } from "./role-check.ts";

/** Makes a checked plan the current one. Returns its contract. */
export function adoptPlan(change: Change, plan: Plan, checked: CheckedPackage[], by: Author): DocumentKey {
  const { state } = change;
  const { packages: _, ...contract } = plan;
  state.plans++;
  state.designText = plan.design ?? state.designText;
  state.contract = change.store(`contract.${state.plans}`, { ...contract, design: state.designText });
  state.changesTests ??= plan.changesTests && clip(plan.changesTests, 500);
  // Doubt resolves to elevated.
  state.riskClass = graverClass(state.riskClass, plan.riskClass ?? "elevated");
  addChecks(state, plan.checks ?? [], { byUser: by === "user", toFix: plan.fixesChecks });
  raiseTier(state, tierForAnyPlan(state), tierForRisk(plan.assessment?.risk));
  noteAbandoned(state, checked);
  adoptPackages(change, plan, checked, { by });
  return state.contract;
}

/** The lead may replace a package of the user's, but only the user may say that it is not needed. */
function noteAbandoned(state: RunState, checked: CheckedPackage[]): void {
  const wasAsked = state.messages.length > state.plannedAfter;
  state.plannedAfter = state.messages.length;
  const listed = new Set(checked.map(({ spec }) => spec.id));
  const known = new Set(idsOf(state.packages));
  const isReplaced = [...listed].some((id) => !known.has(id));
  const ids = [
    ...(state.abandoned ?? []).filter((id) => !listed.has(id)),
    ...(wasAsked || isReplaced ? [] : idsOf(usersWorkNotIn(state, listed))),
  ];
  state.abandoned = ids.length > 0 ? ids : undefined;
}

const usersWorkNotIn = ({ packages }: RunState, listed: { has(id: string): boolean }): PackageState[] =>
  packages.filter((pkg) => pkg.byUser && isOwed(pkg) && !listed.has(pkg.id));

/** Keeps one planner's accepted work, cancels what its new plan no longer needs, and adds the rest. */
export function adoptPackages(change: Change, plan: Plan, checked: CheckedPackage[], { by, parent }: Origin): void {
  const { state } = change;
  const firstEvent = change.events.length;
  const wanted: Wanted = new Map(checked.map((entry) => [entry.spec.id, entry]));
  const replacesUsers = !parent && usersWorkNotIn(state, wanted).length > 0;
  dropUnwanted(change, wanted, parent);

  const groups = state.policy.schedule === "groups" ? groupsOf(plan.packages) : [];
  const groupBefore = barriersOf(groups, (id) => wanted.get(id)?.kept !== undefined);
  const inherited = parent
    ? [...parent.after, ...parent.dependsOn].filter((id) => change.find(id)?.status === "accepted")
    : [];
  for (const entry of checked) {
    if (entry.kept) {
      keepPackage(change, entry.kept, entry);
      continue;
    }
    const { id } = entry.spec;
    const old = change.find(id);
    const pkg = packageFrom(change, entry, parent);
    change.put({
      ...pkg,
      hires: old?.hires ?? 0,
      sweep: old?.sweep && isAskedAsBefore(pkg, old, wanted) ? { ...old.sweep, crew: 1 } : pkg.sweep,
      after: [...inherited, ...(groupBefore.get(id) ?? [])],
      given: by !== "lead",
      // What takes the place of the user's work is owed as much as that was.
      byUser: by === "user" || old?.byUser || (replacesUsers && !old) || undefined,
    });
    if (entry.overflowed) change.emit("package.overflowed", { package: id, to: entry.byPeer ? "peer" : "pass" });
  }

  const added = checked.filter(({ kept }) => !kept);
  putInOrder(change, new Set(added.map(({ spec }) => spec.id)), parent);
  raiseTier(state, tierForPlannedWork(state));
  markUnits(change, added);
  // It comes before the events that the plan has caused, but tells the tier that they have led to.
  const packages = plan.packages.map(({ id, role, dependsOn = [] }) => ({ id, role, dependsOn }));
  change.events.splice(firstEvent, 0, {
    type: "plan.accepted",
    data: { goal: clip(plan.goal, 500), tier: state.tier, packages, parent: parent?.id },
  });
}

type Wanted = Map<string, CheckedPackage>;

function dropUnwanted(change: Change, wanted: Wanted, parent: PackageState | undefined): void {
  for (const old of change.state.packages) {
    if (!old.inPlan || old.parent !== parent?.id) continue;
    const isKept = wanted.get(old.id)?.kept;
    if (!isKept || !isRunning(old)) dropChildren(change, old);
    // A pending package that the plan lists again has lost nothing.
    if (!wanted.has(old.id)) dropPackage(change, old, "the new plan does not need it");
    else if (!isKept && isRunning(old)) cancelPackage(change, old, "the new plan changed it");
  }
}

/** Then a sweep keeps the batches that are in. */
const isAskedAsBefore = (pkg: PackageState, old: PackageState, wanted: Wanted): boolean =>
  old.fingerprint === pkg.fingerprint &&
  pkg.dependsOn.every((id) => old.dependsOn.includes(id) && (!wanted.has(id) || wanted.get(id)?.kept));

function dropChildren(change: Change, pkg: PackageState): void {
  if (pkg.baseRole !== "orchestrator") return;
  for (const child of childrenOf(change.state, pkg)) {
    dropChildren(change, child);
    if (child.inPlan) dropPackage(change, child, "its orchestrator was replanned");
  }
}

/** A worker that is under way is told if its brief has changed. */
function keepPackage(change: Change, kept: PackageState, { spec, briefing, chain }: CheckedPackage): void {
  const { agent } = kept;
  const isRevised = agent && agent.activity !== "idle" && isRunning(kept) && kept.briefing !== briefing;
  if (isRevised)
    briefAgain(change, {
      ...kept,
      agent,
      inPlan: true,
      briefing,
      spec: storeSpec(change, spec),
      tier: spec.tier ?? kept.tier,
    });
  else change.put({ ...kept, inPlan: true, chain });
}

const storeSpec = (change: Change, spec: WorkPackage): DocumentKey =>
  change.store(`package.${++change.state.specs}`, spec);

function packageFrom(change: Change, checked: CheckedPackage, parent: PackageState | undefined): PackageState {
  const { spec, named, baseRole, fingerprint, briefing, chain, byLead, byPeer } = checked;
  const { id, role, mergeOrder } = spec;
  // Under a router the cheapest model goes first, whatever the role prefers.
  const preferred = change.state.policy.planner === "routed" ? undefined : named?.tier;
  return newPackage({
    ...{ id, role, baseRole, mergeOrder, fingerprint, briefing, chain, byLead, byPeer },
    named: named?.name,
    spec: storeSpec(change, spec),
    parent: parent?.id,
    depth: (parent?.depth ?? 0) + 1,
    dependsOn: [...new Set(spec.dependsOn)],
    writes: spec.writes?.length ? spec.writes : isBuilder(checked) ? parent?.writes : undefined,
    scope: baseRole === "orchestrator" ? scopeOf(spec) : undefined,
    tier: spec.tier ?? preferred ?? "fast",
    sweep: asksForSweep(spec) ? { crew: 1 } : undefined,
    checkpoint: spec.checkpoint === true || spec.decision !== undefined,
    inPlan: true,
  });
}

const scopeOf = ({ reads, excludes, allowedRoles, objective }: WorkPackage): PackageState["scope"] => ({
  reads: reads?.length ? reads : undefined,
  excludes,
  roles: allowedRoles?.map(roleName),
  objective: gist(objective),
});
