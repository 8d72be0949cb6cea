import type { WorkPackage } from "@tutti/contract";
import { CLEANUP } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { finish, shortfallsOfRun } from "../finish.ts";
import { freeSeats } from "../limits/seats.ts";
import { isAtWork } from "../state.ts";
import { cancelPackage } from "../work/endings.ts";
import { hasAcceptedEdits, idsOf, isAccepted, newPackage } from "../work/package.ts";
import { isIntegrated, type Merged, stopIntegration } from "./integration.ts";

const OBJECTIVE =
  "The change in your copy has been accepted. Tidy only what it touched, without changing what it does: use what the project already has instead of new code, and take out repetition, dead code and needless work. Leave tests alone. If there is nothing worth changing, change nothing and say so.";

/** The answer has passed all that its tier asks. The run ends, after a cleanup if its plan calls for one. */
export function conclude(change: Change): void {
  const { state } = change;
  state.draft &&= { ...state.draft, reviewed: true };
  const { merged, policy, riskClass, closing } = state;
  const isWanted =
    policy.unitReviews && riskClass === "elevated+cleanup" && !closing && shortfallsOfRun(change).length === 0;
  if (isWanted && merged?.files) startCleanup(change, merged);
  else finish(change);
}

function startCleanup(change: Change, merged: Merged): void {
  const { state } = change;
  const builders = state.packages.filter(hasAcceptedEdits);
  const writes = builders.every(({ writes }) => writes)
    ? [...new Set(builders.flatMap(({ writes }) => writes ?? []))]
    : undefined;
  let id = CLEANUP;
  while (change.find(id)) id += "+";
  const context = `The files that were changed: ${merged.paths}.`;
  const spec = change.store(`package.${id}`, {
    id,
    role: CLEANUP,
    objective: OBJECTIVE,
    context,
    writes,
  } satisfies WorkPackage);
  const post = { id, role: CLEANUP, baseRole: "builder", spec, tier: "fast", byLead: freeSeats(state) === 0 } as const;
  change.put(newPackage({ ...post, writes, after: idsOf(builders), perUnit: true, given: true, inPlan: true }));
  state.cleanup = { package: id, before: merged };
}

/** Once the cleanup is in, merged and checked, the run ends. No call of the lead's is needed. */
export function watchCleanup(change: Change): void {
  if (change.state.cleanup && !isAtWork(change.state)) finish(change);
}

/** A cleanup is kept only if it is accepted and the checks still pass. Otherwise the change stands as it was reviewed. */
export function settleCleanup(change: Change): void {
  const { state } = change;
  const pkg = state.cleanup && change.find(state.cleanup.package);
  if (!state.cleanup || !pkg) return;
  const { before } = state.cleanup;
  state.cleanup = undefined;
  const isAsGood = state.merged?.shortfalls.length === 0 && (state.merged.vouched || !before.vouched);
  if (isAccepted(pkg) && isIntegrated(change) && isAsGood) return;

  const problem = pkg.problem ?? { reason: "checks", detail: "the checks did not pass on it" };
  if (isAccepted(pkg)) change.emit("package.stuck", { package: pkg.id, ...problem });
  const ended = cancelPackage(change, pkg, "the run did not wait for it");
  change.put({
    ...ended,
    problem: ended.problem ?? problem,
    status: isAccepted(ended) ? "failed" : ended.status,
    inPlan: false,
    edits: undefined,
    news: false,
  });
  stopIntegration(change);
  state.merged = before;
}
