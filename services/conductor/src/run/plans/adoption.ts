import type { Plan, WorkPackage } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { addChecks } from "../files/checks.ts";
import { withInputs } from "../files/layers.ts";
import { gist } from "../fingerprint.ts";
import { graverClass, policyWantsReview, raiseTier, tierForPlan, tierForRisk } from "../review/tier.ts";
import type { RunState } from "../state.ts";
import { briefOf } from "../work/dispatch.ts";
import { cancelPackage } from "../work/endings.ts";
import { isBuilder, isRunning, type PackageState } from "../work/package.ts";
import type { CheckedPackage } from "./check.ts";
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
  raiseTier(state, tierForPlan(state), tierForRisk(plan.assessment?.risk));
  noteAbandoned(state, checked);
  adoptPackages(change, plan, checked, { given: by !== "lead", byUser: by === "user" });
  return state.contract;
}

/** The lead may replace a package of the user's, but only the user may say that it is not needed. */
function noteAbandoned(state: RunState, checked: CheckedPackage[]): void {
  const wasAsked = state.messages.length > state.plannedAfter;
  state.plannedAfter = state.messages.length;
  const listed = new Set(checked.map(({ spec }) => spec.id));
  const known = new Set(state.packages.map(({ id }) => id));
  const dropped = state.packages.filter(
    (pkg) => pkg.byUser && pkg.inPlan && pkg.status !== "accepted" && !listed.has(pkg.id),
  );
  const isReplaced = [...listed].some((id) => !known.has(id));
  const ids = [
    ...(state.abandoned ?? []).filter((id) => !listed.has(id)),
    ...(wasAsked || isReplaced ? [] : dropped.map(({ id }) => id)),
  ];
  state.abandoned = ids.length > 0 ? ids : undefined;
}

/** Keeps one planner's accepted work, cancels what its new plan no longer needs, and adds the rest. */
export function adoptPackages(
  change: Change,
  plan: Plan,
  checked: CheckedPackage[],
  { given, byUser, parent }: { given: boolean; byUser?: boolean; parent?: PackageState },
): void {
  const { state } = change;
  const firstEvent = change.events.length;
  const wanted = new Map(checked.map((entry) => [entry.spec.id, entry]));
  const replacesUsers =
    !parent &&
    state.packages.some((pkg) => pkg.byUser && pkg.inPlan && pkg.status !== "accepted" && !wanted.has(pkg.id));
  for (const old of state.packages) {
    if (!old.inPlan || old.parent !== parent?.id) continue;
    const isKept = wanted.get(old.id)?.kept;
    if (!isKept || !isRunning(old)) dropChildren(change, old);
    if (isKept) continue;
    // A pending package that the plan lists again has lost nothing.
    if (!wanted.has(old.id))
      change.put({ ...cancelPackage(change, old, "the new plan does not need it"), inPlan: false });
    else if (isRunning(old)) cancelPackage(change, old, "the new plan changed it");
  }

  const groups = state.policy.schedule === "groups" ? groupsOf(plan.packages) : [];
  const groupBefore = barriersOf(groups, (id) => wanted.get(id)?.kept !== undefined);
  const inherited = parent
    ? [...parent.after, ...parent.dependsOn].filter((id) => change.find(id)?.status === "accepted")
    : [];
  const added = new Set<string>();
  for (const { spec, kept, overflowed, ...derived } of checked) {
    const store = (): DocumentKey => change.store(`package.${++state.specs}`, spec);
    if (kept) keepPackage(change, kept, spec, derived, store);
    else {
      const pkg = newPackage(change, spec, derived, store());
      const after = [...inherited, ...(groupBefore.get(spec.id) ?? [])];
      const old = change.find(spec.id);
      const hasSameInputs = pkg.dependsOn.every(
        (id) => old?.dependsOn.includes(id) && (!wanted.has(id) || wanted.get(id)?.kept),
      );
      change.put({
        ...pkg,
        // Asked for again as it was, a sweep keeps the batches that are in.
        sweep:
          old?.sweep && old.fingerprint === pkg.fingerprint && hasSameInputs ? { ...old.sweep, crew: 1 } : pkg.sweep,
        // What takes the place of the user's work is owed as much as that was.
        byUser: byUser || old?.byUser || (replacesUsers && !old) || undefined,
        after,
        given,
        parent: parent?.id,
        depth: (parent?.depth ?? 0) + 1,
        writes: pkg.writes ?? (isBuilder(pkg) ? parent?.writes : undefined),
      });
      added.add(spec.id);
      if (overflowed) change.emit("package.overflowed", { package: spec.id, to: derived.byPeer ? "peer" : "pass" });
    }
  }
  putInOrder(change, added, parent);
  raiseTier(
    state,
    policyWantsReview(
      state,
      state.policy.reviewFor.filter((cause) => cause !== "unchecked-change"),
    ) && "V2",
  );
  markUnits(
    change,
    checked.filter(({ spec }) => added.has(spec.id)),
  );

  const packages = plan.packages.map(({ id, role, dependsOn = [] }) => ({ id, role, dependsOn }));
  change.events.splice(firstEvent, 0, {
    type: "plan.accepted",
    data: { goal: clip(plan.goal, 500), tier: state.tier, packages, parent: parent?.id },
  });
}

function dropChildren(change: Change, { id, baseRole }: PackageState): void {
  if (baseRole !== "orchestrator") return;
  for (const child of change.state.packages.filter(({ parent }) => parent === id)) {
    dropChildren(change, child);
    if (child.inPlan) change.put({ ...cancelPackage(change, child, "its orchestrator was replanned"), inPlan: false });
  }
}

type Derived = Omit<CheckedPackage, "spec" | "kept" | "overflowed">;

/** A worker that is under way is told if its brief has changed. */
function keepPackage(
  change: Change,
  kept: PackageState,
  spec: WorkPackage,
  { briefing, chain }: Derived,
  store: () => DocumentKey,
): void {
  const isAtIt = isRunning(kept) && kept.agent?.activity !== "idle";
  if (!kept.agent || !isAtIt || kept.briefing === briefing) return void change.put({ ...kept, inPlan: true, chain });
  const revised = { ...kept, inPlan: true, briefing, spec: store(), tier: spec.tier ?? kept.tier };
  change.put({ ...revised, agent: wake(change.halt(kept.agent), { ...briefOf(change, revised), revised: true }) });
}

export function newPackage(
  change: Change,
  spec: WorkPackage,
  { named, ...derived }: Derived,
  document: DocumentKey,
): PackageState {
  const { id, role, reads, excludes, group, mergeOrder } = spec;
  return {
    ...derived,
    id,
    role,
    named: named?.name,
    spec: document,
    dependsOn: [...new Set(spec.dependsOn)],
    after: [],
    writes: spec.writes?.length ? spec.writes : undefined,
    group,
    mergeOrder,
    depth: 1,
    scope:
      derived.baseRole === "orchestrator"
        ? {
            reads: reads?.length ? reads : undefined,
            excludes,
            roles: spec.allowedRoles?.map(roleName),
            objective: gist(spec.objective),
          }
        : undefined,
    // Under a router the cheapest model goes first, whatever the role prefers.
    tier: spec.tier ?? (change.state.policy.planner === "routed" ? undefined : named?.tier) ?? "fast",
    sweep: spec.forEach || spec.items ? { crew: 1 } : undefined,
    checkpoint: spec.checkpoint === true || spec.decision !== undefined,
    given: true,
    inPlan: true,
    status: "pending",
    hires: change.find(id)?.hires ?? 0,
    followUps: 0,
    news: false,
  };
}

/** Units get a skeptic each only if all ask for it and none builds on another. Coupled ones get one review, never both. */
function markUnits(change: Change, added: CheckedPackage[]): void {
  const { policy, tier } = change.state;
  const builders = added.filter(isBuilder);
  if (!policy.unitReviews || tier !== "V2" || !builders.every(({ spec }) => spec.review === "per-unit")) return;
  const units = builders.flatMap(({ spec }) => change.find(spec.id) ?? []);
  const isCoupled = (unit: PackageState): boolean =>
    withInputs(change, [unit]).some((input) => input.id !== unit.id && isBuilder(input));
  if (!units.some((unit) => unit.sweep || isCoupled(unit)))
    for (const unit of units) change.put({ ...unit, perUnit: true });
}
