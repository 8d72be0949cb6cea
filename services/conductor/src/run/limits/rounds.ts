import type { ReportOutcome } from "@tutti/shared/protocol";
import { fingerprint } from "../fingerprint.ts";
import type { RunState } from "../state.ts";

/** How much evidence there was when a planner last asked for work, and how many rounds in a row have added none. */
export type Rounds = { readonly evidence: number; readonly barren: number };

const MOST_REMEMBERED = 2000;

/** Evidence is a backed citation or an edit. It is kept count of only where the policy stops for lack of it. */
export function noteEvidence(state: RunState, { citations, edits = [] }: ReportOutcome): void {
  if (state.policy.barrenRounds === 0) return;
  const found = new Set(
    [...citations.map(({ source, quote }) => [source, quote]), ...edits].map((piece) => fingerprint(piece)),
  );
  const fresh = [...found].filter((hash) => !state.evidence.latest.includes(hash));
  state.evidence = {
    count: state.evidence.count + fresh.length,
    latest: [...state.evidence.latest, ...fresh].slice(-MOST_REMEMBERED),
  };
}

/** Called when a planner asks for another round of work, to see what its last ones brought. */
export function countRound(
  { evidence, policy }: RunState,
  last: Rounds | undefined,
): { rounds: Rounds; isBarren: boolean } {
  const barren = last?.evidence === evidence.count ? last.barren + 1 : 0;
  return {
    rounds: { evidence: evidence.count, barren },
    isBarren: policy.barrenRounds > 0 && barren >= policy.barrenRounds,
  };
}

export const describeBarren = ({ policy }: RunState): string =>
  `${policy.barrenRounds} rounds in a row added no evidence`;
