import type { Caps } from "@tutti/contract";
import { stagesAt } from "../review/tier.ts";
import type { RunState } from "../state.ts";
import { isPart } from "../sweeps/parts.ts";
import type { PackageState } from "../work/package.ts";

/** When the caps allow no agent, all work is done in passes, one at a time, on the lead's model. */
export const passesOnly = ({ agents, concurrency, depth }: Caps): boolean =>
  agents === 0 || concurrency === 0 || depth === 0;

/** Set aside for the largest review that the run may come to need. */
export function reviewerSeats({ policy }: RunState): number {
  const tiers = policy.verification ? [policy.verification] : (["V2", "V3"] as const);
  return Math.max(...tiers.map((tier) => stagesAt(policy, tier).flat().length));
}

export const takesSeat = (pkg: PackageState): boolean => !pkg.byLead && !pkg.byPeer && !isPart(pkg);

/** Seats that are neither taken, nor set aside, nor promised to a pending package. `replanned` ones have no promise. */
export function freeSeats(state: RunState, replanned: (pkg: PackageState) => boolean = () => false): number {
  if (passesOnly(state.caps)) return 0;
  const promised = state.packages.filter((pkg) => pkg.status === "pending" && takesSeat(pkg) && !replanned(pkg)).length;
  return Math.max(
    0,
    state.caps.agents - Math.max(reviewerSeats(state), seatedReviewers(state)) - state.workers - promised,
  );
}

/** For an agent that the rules call for. False when none is free, and it must work as a pass. */
export function takeSeat(state: RunState): boolean {
  if (freeSeats(state) === 0) return false;
  state.workers++;
  return true;
}

const seatedReviewers = ({ reviewers }: RunState): number => reviewers.filter(({ isPass }) => !isPass).length;

export const seatsTaken = (state: RunState): number => state.workers + seatedReviewers(state);

export const packagesAtOnce = (caps: Caps): number => (passesOnly(caps) ? 1 : caps.concurrency);
