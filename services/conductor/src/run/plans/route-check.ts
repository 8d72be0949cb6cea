import type { Plan, WorkPackage } from "@tutti/contract";
import { someOf } from "@tutti/shared/protocol";
import { routingFor } from "../../route/routing.ts";
import type { RunState } from "../state.ts";
import { asksForSweep } from "../sweeps/parts.ts";
import type { PackageState } from "../work/package.ts";
import type { CheckedPackage } from "./check.ts";

/** The lead labels the work, the router picks the route from the labels, and the plan must keep to it. */
export function* routeFaults(
  { caps, packages: known }: RunState,
  { assessment }: Plan,
  packages: CheckedPackage[],
): Iterable<string> {
  const missing = (["complexity", "risk", "evidenceNeed", "decomposability"] as const).filter(
    (label) => !assessment?.[label],
  );
  if (!assessment || missing.length > 0)
    return yield `The plan is routed by its assessment, which lacks ${missing.join(", ")}.`;

  const fresh = packages.filter(({ kept }) => !kept);
  const workers = fresh.filter(({ spec }) => !spec.byLead);
  const route = routingFor(assessment, { recursiveAllowed: caps.depth > 1, specialists: workers.length });
  if (route === "direct" && workers.length > 0)
    yield "By its assessment this work is routed direct: answer it yourself, or mark the package byLead.";
  if (route === "single" && workers.length > 1) yield "By its assessment this work is routed to a single worker.";
  if (assessment.decomposability === "not-decomposable" && workers.some(({ spec }) => asksForSweep(spec)))
    yield "By its assessment this work cannot be divided, so it cannot be done in batches.";
  const isInSequence = route === "sequential" || (route === "recursive" && assessment.decomposability === "sequential");
  if (isInSequence && new Set(workers.map(({ chain }) => chain)).size < workers.length) {
    yield "By its assessment this work is routed in sequence: each package must depend on the one before.";
  }
  if (route !== "recursive" && fresh.some(({ baseRole }) => baseRole === "orchestrator"))
    yield "An orchestrator is only for work that is open-ended and decomposable.";

  if (assessment.risk !== "high")
    yield* costFaults(
      workers.map(({ spec }) => spec),
      known,
    );
}

/** `earlier`: the packages that their planner has had so far. */
export function* costFaults(specs: WorkPackage[], earlier: readonly PackageState[]): Iterable<string> {
  const dear = specs.filter(({ tier }) => tier === "strong").map(({ id }) => id);
  if (dear.length > 0 && !earlier.some(({ agent }) => agent)) {
    yield `The cheapest capable worker goes first: leave out the strong tier of ${someOf(dear)}. You can escalate if it falls short.`;
  }
}
