import type { Assessment, Verification } from "@tutti/contract";
import type { RunState } from "./state.ts";

/** High risk is V3, medium risk V2, anything that used tools or workers V1. The tier only rises, unless it is pinned. */
export function route({ policy, tier }: RunState, risk: Assessment["risk"], usedTools: boolean): Verification {
  const wanted = risk === "high" ? "V3" : risk === "med" ? "V2" : usedTools ? "V1" : "V0";
  return policy.verification ?? (wanted > tier ? wanted : tier);
}

export const needsReview = (tier: Verification): boolean => tier >= "V2";
