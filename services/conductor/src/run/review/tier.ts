import type { Assessment, Lens, Policy, RiskClass, Verification } from "@tutti/contract";
import type { RunState } from "../state.ts";
import { isBuilder } from "../work/package.ts";

export const tierForRisk = (risk: Assessment["risk"]): Verification =>
  risk === "high" ? "V3" : risk === "med" ? "V2" : "V0";

/** Any planned work is V1. Checks cannot vouch for work that may edit them, so that is reviewed. */
export const tierForAnyPlan = ({ changesTests }: RunState): Verification => (changesTests === undefined ? "V1" : "V2");

/** What the policy may want reviewed. A planned change counts as one, so that its review can be planned too. */
const CAUSES: Record<Policy["reviewFor"][number], (state: RunState) => boolean> = {
  "unchecked-change": ({ merged }) => merged !== undefined && merged.files > 0 && !merged.vouched,
  change: ({ merged, packages }) =>
    Boolean(merged?.files) || packages.some((pkg) => isBuilder(pkg) && pkg.status === "pending"),
  "elevated-change": (state) => CAUSES.change(state) && state.riskClass !== "trivial" && state.riskClass !== "low",
  "two-workers": ({ packages }) => packages.filter(({ status, sweep }) => status !== "cancelled" && !sweep).length >= 2,
};

/** The tier only rises, unless the request pins it. */
export function raiseTier(state: RunState, ...floors: (Verification | false)[]): void {
  if (state.policy.verification) return;
  for (const floor of floors) if (floor && floor > state.tier) state.tier = floor;
}

export const tierForPolicy = (state: RunState, causes = state.policy.reviewFor): Verification =>
  causes.some((cause) => CAUSES[cause](state)) ? "V2" : "V0";

/** Whether the checks vouch for a change is known only once all of it is in. */
export const tierForPlannedWork = (state: RunState): Verification =>
  tierForPolicy(
    state,
    state.policy.reviewFor.filter((cause) => cause !== "unchecked-change"),
  );

export const needsReview = (tier: Verification): boolean => tier >= "V2";

export const stagesAt = ({ reviewV2, reviewV3 }: Policy, tier: Verification): Lens[][] =>
  tier === "V3" ? reviewV3 : tier === "V2" ? reviewV2 : [];

/** The tier can rise at any time, so a review is possible unless a lower tier is pinned. */
export const mayBeReviewed = ({ policy }: Pick<RunState, "policy">): boolean =>
  needsReview(policy.verification ?? "V3");

const CLASSES: RiskClass[] = ["trivial", "low", "elevated", "elevated+cleanup"];

export const graverClass = (a: RiskClass | undefined, b: RiskClass | undefined): RiskClass | undefined =>
  CLASSES.findLast((each) => each === a || each === b);
