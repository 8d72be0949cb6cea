import type { Plan } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { cancelPackage } from "./packages.ts";
import type { CheckedPackage } from "./plan-check.ts";
import { route } from "./router.ts";

/** Makes a checked plan the current one: keeps accepted work, and cancels what it no longer needs. Returns its contract. */
export function adoptPlan(change: Change, plan: Plan, checked: CheckedPackage[], given: boolean): DocumentKey {
  const { state } = change;
  const { packages: _, ...contract } = plan;
  state.plans++;
  state.contract = change.store(`contract.${state.plans}`, contract);
  state.tier = route(state, plan.assessment?.risk, true);
  change.emit("plan.accepted", {
    goal: clip(plan.goal, 500),
    tier: state.tier,
    packages: plan.packages.map(({ id, role, dependsOn = [] }) => ({ id, role, dependsOn })),
  });

  const wanted = new Map(checked.map((entry) => [entry.spec.id, entry]));
  for (const old of state.packages) {
    if (!old.inPlan || wanted.get(old.id)?.kept) continue;
    // A pending package that the plan lists again has lost nothing.
    if (!wanted.has(old.id))
      change.put({ ...cancelPackage(change, old, "the new plan does not need it"), inPlan: false });
    else if (old.status === "running") cancelPackage(change, old, "the new plan changed it");
  }

  for (const [place, { spec, kept, ...derived }] of checked.entries()) {
    if (kept) change.put({ ...kept, inPlan: true, chain: derived.chain });
    else {
      change.put({
        ...derived,
        id: spec.id,
        role: spec.role,
        spec: change.store(`package.${state.plans}.${place}`, spec),
        dependsOn: [...new Set(spec.dependsOn)],
        tier: spec.tier ?? "fast",
        checkpoint: spec.checkpoint === true,
        given,
        inPlan: true,
        status: "pending",
        hires: change.find(spec.id)?.hires ?? 0,
        followUps: 0,
        news: false,
      });
    }
  }
  return state.contract;
}
