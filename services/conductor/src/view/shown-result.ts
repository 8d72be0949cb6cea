import type { RunResult, UnbackedClaim } from "@tutti/contract";
import type { RunStore } from "@tutti/shared";
import type { RunState } from "../run/state.ts";
import { maskedOutput } from "./hidden/output.ts";
import { hiddenResultOf, hiddenUnbacked } from "./hidden/result.ts";
import { masksOf } from "./hidden/secrecy.ts";
import { type Material, materialOf } from "./material.ts";
import { withResearch } from "./research.ts";
import { resultOf } from "./result.ts";

export const hasResult = ({ end }: RunState): boolean => end?.status === "completed" || end?.status === "partial";

/** The result as a caller is shown it, with the answer's unbacked claims and what both were written from. */
export async function shownResultOf(
  state: RunState,
  runs: RunStore,
  hidden: boolean,
): Promise<{ result: RunResult; unbacked: UnbackedClaim[]; material: Material }> {
  const material = await materialOf(state, runs);
  if (!hidden) {
    const result = await withResearch(resultOf(state, material), { state, material, runs });
    return { result, unbacked: material.answer?.unbacked ?? [], material };
  }
  const masks = masksOf(state, material, await runs.ledger(state.id));
  const output = await maskedOutput(material.answer?.answer.output, masks.ownWords, state, runs);
  const result = { ...hiddenResultOf(state, material, masks), output };
  return {
    result: await withResearch(result, { state, material, runs, mask: masks.notes }),
    unbacked: hiddenUnbacked(material, masks.notes),
    material,
  };
}
