import type { WorkPackage } from "@tutti/contract";
import type { Change } from "../change.ts";
import { finish, gapsOf } from "../finish.ts";
import { freeSeats } from "../limits/seats.ts";
import { newPackage } from "../plans/adoption.ts";
import { isAtWork } from "../state.ts";
import { cancelPackage } from "../work/endings.ts";
import { isIntegrated } from "./integration.ts";

const OBJECTIVE =
  "The change in your copy has been accepted. Tidy only what it touched, without changing what it does: use what the project already has instead of new code, and take out repetition, dead code and needless work. Leave tests alone. If there is nothing worth changing, change nothing and say so.";

/** The answer has passed all that its tier asks. The run ends, after a cleanup if its plan calls for one. */
export function conclude(change: Change): void {
  const { state } = change;
  state.draft &&= { ...state.draft, reviewed: true };
  const { merged, policy, riskClass, closing, packages } = state;
  const isWanted = policy.unitReviews && riskClass === "elevated+cleanup" && !closing && gapsOf(change).length === 0;
  if (!isWanted || !merged?.files) return finish(change);

  const builders = packages.filter(({ status, edits }) => status === "accepted" && edits);
  const writes = builders.every(({ writes }) => writes)
    ? [...new Set(builders.flatMap(({ writes }) => writes ?? []))]
    : undefined;
  let id = "cleanup";
  while (change.find(id)) id += "+";
  const spec: WorkPackage = {
    id,
    role: "cleanup",
    objective: OBJECTIVE,
    context: `The files that were changed: ${merged.paths}.`,
    writes,
  };
  const derived = {
    baseRole: "builder",
    fingerprint: "",
    briefing: "",
    chain: 0,
    byLead: freeSeats(state) === 0,
  } as const;
  const pkg = newPackage(change, spec, derived, change.store(`package.${id}`, spec));
  change.put({ ...pkg, after: builders.map((builder) => builder.id), perUnit: true });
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
  if (pkg.status === "accepted" && isIntegrated(change) && isAsGood) return;

  const problem = pkg.problem ?? { reason: "checks", detail: "the checks did not pass on it" };
  if (pkg.status === "accepted") change.emit("package.stuck", { package: pkg.id, ...problem });
  const ended = cancelPackage(change, pkg, "the run did not wait for it");
  change.put({
    ...ended,
    problem: ended.problem ?? problem,
    status: ended.status === "accepted" ? "failed" : ended.status,
    inPlan: false,
    edits: undefined,
    news: false,
  });
  state.checker = change.halt(state.checker);
  state.integrating = undefined;
  state.merged = before;
}
