import { closedObject } from "@tutti/contract";
import { z } from "zod";
import type { RunState } from "../run/state.ts";
import { hidesRouting } from "../view/hidden/events.ts";
import { HttpError } from "./problems.ts";

export const ViewQuery = closedObject({
  view: z.literal("full").optional().describe("Shows the routing of a run whose policy hides it."),
});
export type ViewQuery = z.infer<typeof ViewQuery>;

export const isHidden = ({ policy }: RunState, { view }: ViewQuery): boolean => hidesRouting(policy, view);

/** For what is all routing, so that nothing of it would be left to show. */
export function requireRouting(state: RunState, query: ViewQuery): RunState {
  if (!isHidden(state, query)) return state;
  throw new HttpError(403, "routing_hidden", "This run shows only its answer. Pass ?view=full to see the rest.");
}
