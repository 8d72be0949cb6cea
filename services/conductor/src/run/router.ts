import type { Assessment, Verification } from "@tutti/contract";
import type { RunState } from "./state.ts";

/** High risk is V3, medium risk V2, anything that used tools or workers V1. The tier only rises, unless it is pinned. */
export function route({ policy, tier }: RunState, assessment?: Assessment): Verification {
  const wanted = assessment?.risk === "high" ? "V3" : assessment?.risk === "med" ? "V2" : "V1";
  return policy.verification ?? (wanted > tier ? wanted : tier);
}

export const needsReview = (tier: Verification): boolean => tier >= "V2";
