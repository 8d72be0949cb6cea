import { isDeepStrictEqual } from "node:util";
import { readOutput } from "@tutti/agent/output";
import { CHARTER, type Charter, type RunStore } from "@tutti/shared";
import type { RunState } from "../../run/state.ts";
import type { Mask } from "./mask.ts";

/** The output with its texts masked, unless it would then break its schema, which is the caller's own. */
export async function maskedOutput(output: unknown, mask: Mask, { id }: RunState, runs: RunStore): Promise<unknown> {
  if (output === undefined) return undefined;
  const masked = JSON.parse(JSON.stringify(output), (_, value) => (typeof value === "string" ? mask(value) : value));
  if (isDeepStrictEqual(masked, output)) return output;
  const [charter] = await runs.documents<Charter>(id, [CHARTER]);
  return "output" in (await readOutput(masked, charter?.outputSchema ?? {})) ? masked : output;
}
