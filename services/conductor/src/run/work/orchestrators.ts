import type { Plan, WorkPackage } from "@tutti/contract";
import { someOf } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { gist } from "../fingerprint.ts";
import { keepConfidential } from "../limits/confidential.ts";
import { countRound, describeBarren } from "../limits/rounds.ts";
import { adoptPackages } from "../plans/adoption.ts";
import { checkPlan, MOST_REFUSALS } from "../plans/check.ts";
import { roleName } from "../plans/role-check.ts";
import { costFaults } from "../plans/route-check.ts";
import { liesWithin } from "../plans/write-sets.ts";
import { isReady } from "./dispatch.ts";
import { cancelPackage, markStuck } from "./endings.ts";
import { handbacksOf } from "./handbacks.ts";
import { childrenOf, isAccepted, isRunning, type PackageState, type Staffed, startingAfter } from "./package.ts";

// A child orchestrator's packages join the same run, so every cap is the root's without any sharing of counters.

export function takeChildPlan(change: Change, pkg: Staffed, plan: Plan): void {
  const { state } = change;
  if (!keepConfidential(change, plan)) return;
  const { rounds, isBarren } = countRound(state, pkg.rounds);
  const own = { goal: plan.goal, packages: plan.packages.map((spec) => underParent(spec, pkg)) };
  const check = checkPlan(state, own, { by: "lead", parent: pkg });
  // A run that continues another may allow less depth than this package was planned under.
  const bar =
    state.closing ??
    (pkg.depth >= state.caps.depth ? `caps.depth is ${state.caps.depth}` : isBarren && describeBarren(state));
  const reasons = bar
    ? [`No more work can start: ${bar}. Report with what you have.`]
    : [...narrownessFaults(own, pkg), ...(check.ok ? [] : check.reasons)];
  if (!bar && state.policy.planner === "routed" && state.tier !== "V3")
    reasons.push(...costFaults(own.packages, childrenOf(state, pkg)));
  if (check.ok && check.packages.every(({ kept }) => kept))
    reasons.push("Every package in this plan is already accepted. Report, or plan new work.");

  if (check.ok && reasons.length === 0) {
    // Only a plan that starts is a round.
    change.put({ ...pkg, rounds, refusals: 0 });
    return adoptPackages(change, own, check.packages, { by: "lead", parent: pkg });
  }
  change.emit("plan.rejected", { reasons });
  const refusals = (pkg.refusals ?? 0) + 1;
  if (refusals <= MOST_REFUSALS)
    return void change.put({ ...pkg, refusals, agent: wake(pkg.agent, { kind: "refusal", reasons }) });
  markStuck(change, pkg, "failed", { reason: "refused", detail: `its plans kept being refused: ${reasons.join(" ")}` });
}

/** A child sees no more than its parent may, and is not woken for checkpoints. */
function underParent(spec: WorkPackage, { id, scope }: PackageState): WorkPackage {
  const idOf = (name: string): string => (name.startsWith(`${id}/`) ? name : `${id}/${name}`);
  const keepsOwnReads = spec.reads?.length && (!scope?.reads || liesWithin(spec.reads, scope.reads));
  return {
    ...spec,
    id: idOf(spec.id),
    dependsOn: spec.dependsOn?.map(idOf),
    reads: keepsOwnReads ? spec.reads : scope?.reads,
    excludes: [...(scope?.excludes ?? []), ...(spec.excludes ?? [])],
    allowedRoles:
      scope?.roles?.filter((role) => spec.allowedRoles?.map(roleName).includes(role) ?? true) ?? spec.allowedRoles,
    checkpoint: undefined,
    decision: undefined,
  };
}

function* narrownessFaults({ packages }: Plan, { scope, writes }: PackageState): Iterable<string> {
  const same = packages.filter(({ objective }) => gist(objective) === scope?.objective).map(({ id }) => id);
  if (same.length > 0) yield `${someOf(same)} has your own objective. Each package must have a narrower one.`;
  const beyond = packages
    .filter((spec) => spec.writes?.length && !(writes && liesWithin(spec.writes, writes)))
    .map(({ id }) => id);
  if (beyond.length > 0)
    yield `${someOf(beyond)} would write outside your own writes: ${writes ? someOf(writes) : "you have none"}.`;
}

/** An orchestrator that waits holds no place. It is woken once none of its packages can get any further. */
export function wakeOrchestrators(change: Change): void {
  const waiting = change.state.packages.filter(
    (pkg): pkg is Staffed => pkg.baseRole === "orchestrator" && isRunning(pkg) && pkg.agent?.activity === "idle",
  );
  for (const pkg of waiting) {
    const children = childrenOf(change.state, pkg).filter(({ inPlan }) => inPlan);
    if (children.some((child) => isRunning(child) || isReady(change, child))) continue;
    // What did not come in stays in the plan, and keeps the run from completing, until a planner drops it.
    const back = children.map((child) =>
      change.put({
        ...cancelPackage(change, child, "its inputs did not come in"),
        inPlan: !isAccepted(child),
        news: false,
      }),
    );
    // Whatever builds on this package builds on its builders' edits.
    change.put({
      ...startingAfter(pkg, back.filter(isAccepted)),
      agent: wake(pkg.agent, { kind: "handbacks", handbacks: handbacksOf(change.state, back, () => false) }),
    });
  }
}
