import type { UnbackedClaim } from "@tutti/contract";
import { clip, NOT_BACKED, type Outcome, type StoppedOutcome, type StopReason } from "@tutti/shared/protocol";

const STOPS: Record<StopReason, string> = {
  loop: "it was stuck in a loop",
  turns: "step limit",
  cap: "a cap was reached",
  empty: "the model handed in nothing",
  malformed: "the model's replies could not be used",
  context: "the conversation outgrew the model's window",
  timeout: "the model timed out",
  model: "the model could not be called",
  too_large: "it is too large",
  crashed: "its work kept crashing",
};

export const describeStop = ({ reason, detail }: StoppedOutcome): string => `${STOPS[reason]} (${clip(detail, 600)})`;

/** For an outcome that is not what its agent was there to give. */
export const whyEnded = (outcome: Outcome, otherwise: string = outcome.kind): string =>
  outcome.kind === "stopped" ? describeStop(outcome) : otherwise;

export function describeUnbacked(claims: UnbackedClaim[]): string {
  const shown = claims.slice(0, 5).map(({ claim, reason }) => `"${clip(claim, 120)}" (${clip(reason, 160)})`);
  const more = claims.length > shown.length ? `, and ${claims.length - shown.length} more` : "";
  return `${NOT_BACKED} ${shown.join("; ")}${more}`;
}
