import type { Plan } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import { addChecks } from "./baseline.ts";
import type { Change } from "./change.ts";
import { fingerprint } from "./fingerprint.ts";
import { isBuilder, withInputs } from "./layers.ts";
import { cancelPackage } from "./packages.ts";
import type { CheckedPackage } from "./plan-check.ts";
import { raiseTier, tierForRisk } from "./router.ts";
import { briefOf } from "./schedule.ts";
import { isRunning, wake } from "./state.ts";
import { mayOverlap, outlineOf } from "./write-sets.ts";

/** Makes a checked plan the current one: keeps accepted work, and cancels what it no longer needs. Returns its contract. */
export function adoptPlan(change: Change, plan: Plan, checked: CheckedPackage[], given: boolean): DocumentKey {
  const { state } = change;
  const { packages: _, ...contract } = plan;
  state.plans++;
  state.contract = change.store(`contract.${state.plans}`, contract);
  state.changesTests ??= plan.changesTests && clip(plan.changesTests, 500);
  addChecks(state, plan.checks ?? [], { byUser: given, toFix: plan.fixesChecks });
  raiseTier(state, "V1", tierForRisk(plan.assessment?.risk), state.changesTests !== undefined && "V2");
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
    const briefing = fingerprint([spec.context, spec.acceptance, spec.tier ?? "fast", plan.constraints]);
    const store = (): DocumentKey => change.store(`package.${state.plans}.${place}`, spec);
    if (kept?.agent && isRunning(kept) && kept.briefing !== briefing) {
      const revised = { ...kept, inPlan: true, briefing, spec: store(), tier: spec.tier ?? kept.tier };
      change.put({ ...revised, agent: wake(change.halt(kept.agent), { ...briefOf(change, revised), revised: true }) });
    } else if (kept) change.put({ ...kept, inPlan: true, chain: derived.chain });
    else {
      change.put({
        ...derived,
        id: spec.id,
        role: spec.role,
        spec: store(),
        briefing,
        dependsOn: [...new Set(spec.dependsOn)],
        after: [],
        writes: spec.writes?.length ? spec.writes : undefined,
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
  putInOrder(change);
  return state.contract;
}

/** New work starts from all accepted edits, and a builder waits for each earlier one whose write set may overlap its own. */
function putInOrder(change: Change): void {
  const { packages } = change.state;
  if (!packages.some(isBuilder)) return;
  const accepted = packages.filter(({ status, edits }) => status === "accepted" && edits).map(({ id }) => id);
  const earlier = packages
    .filter((pkg) => isBuilder(pkg) && isRunning(pkg))
    .map(({ id, writes }) => ({ id, owns: outlineOf(writes) }));
  const pending = packages.filter(({ status }) => status === "pending");
  for (const pkg of withInputs(change, pending).filter(({ status }) => status === "pending")) {
    const owns = outlineOf(pkg.writes);
    const rivals = isBuilder(pkg) ? earlier.filter((other) => mayOverlap(owns, other.owns)) : [];
    change.put({ ...pkg, after: [...accepted, ...rivals.map(({ id }) => id)] });
    if (isBuilder(pkg)) earlier.push({ id: pkg.id, owns });
  }
}
