import type { Caps } from "@tutti/contract";
import { mayBeReviewed } from "./router.ts";
import type { RunState } from "./state.ts";

/** When the caps allow no agent, all work is done in passes, one at a time, on the lead's model. */
export const passesOnly = ({ agents, concurrency, depth }: Caps): boolean =>
  agents === 0 || concurrency === 0 || depth === 0;

export const reviewerSeats = (state: Pick<RunState, "policy">): number => (mayBeReviewed(state) ? 1 : 0);

export const freeSeats = (state: Pick<RunState, "policy" | "caps" | "workers">): number =>
  passesOnly(state.caps) ? 0 : Math.max(0, state.caps.agents - reviewerSeats(state) - state.workers);

export const seatsTaken = ({ workers, reviewer, caps }: RunState): number =>
  workers + (reviewer && !passesOnly(caps) ? 1 : 0);

export const packagesAtOnce = (caps: Caps): number => (passesOnly(caps) ? 1 : caps.concurrency);
