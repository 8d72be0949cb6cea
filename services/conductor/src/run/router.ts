import type { Assessment, Verification } from "@tutti/contract";
import type { RunState } from "./state.ts";

export const tierForRisk = (risk: Assessment["risk"]): Verification =>
  risk === "high" ? "V3" : risk === "med" ? "V2" : "V0";

/** The tier only rises, unless the request pins it. */
export function raiseTier(state: RunState, ...floors: (Verification | false)[]): void {
  for (const floor of floors) if (floor && floor > state.tier && !state.policy.verification) state.tier = floor;
}

export const needsReview = (tier: Verification): boolean => tier >= "V2";

/** The tier can rise at any time, so a review is possible unless a lower tier is pinned. */
export const mayBeReviewed = ({ policy }: Pick<RunState, "policy">): boolean =>
  needsReview(policy.verification ?? "V3");
