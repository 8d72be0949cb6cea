import type { DocumentKey, Outcome } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { hasEditsThatCount, layersUnder, withInputs } from "../files/layers.ts";
import { takeSeat } from "../limits/seats.ts";
import { messageNotes } from "../people/messages.ts";
import type { CheckedPackage } from "../plans/check.ts";
import type { RunState } from "../state.ts";
import { accept, markStuck } from "../work/endings.ts";
import { isBuilder, type PackageState, type Staffed } from "../work/package.ts";
import {
  askToReview,
  assignReviewer,
  findingsNote,
  newReviewer,
  type Reviewer,
  type Ruling,
  readVerdict,
} from "./verdicts.ts";

export type UnitReview = Reviewer & Partial<Pick<Ruling, "verdict" | "outcome">> & { readonly repairs: number };

/** A unit is accepted only once a skeptic of its own has passed its diff. */
export function startUnitReview(change: Change, pkg: Staffed): void {
  const { state } = change;
  const skeptic = pkg.unitReview ?? {
    ...newReviewer("skeptic", `skeptic:${pkg.agent.id}`, !takeSeat(state)),
    repairs: 0,
  };
  const again = skeptic.agent.assignments > 0;
  const note = {
    kind: "unit_review",
    contract: state.contract ?? "",
    spec: pkg.spec,
    again,
    cleanup: pkg.id === state.cleanup?.package,
  } as const;
  const asked = askToReview(
    change,
    skeptic,
    { of: "unit", package: pkg.id },
    note,
    ...messageNotes(state, skeptic.shown),
  );
  change.put({
    ...pkg,
    unitReview: { ...skeptic, ...asked, shown: state.messages, verdict: undefined, outcome: undefined },
  });
}

export function assignUnitReview(change: Change, pkg: PackageState, review: UnitReview): void {
  const base = [...layersUnder(change, pkg), { name: pkg.id, outcome: pkg.edits ?? "" }];
  change.put({ ...pkg, unitReview: assignReviewer(change, review, base) });
}

export function takeUnitVerdict(
  change: Change,
  returned: Staffed,
  review: UnitReview,
  outcome: Outcome,
  key: DocumentKey,
): void {
  const { state } = change;
  const { reviewer, ruling, whyNone } = readVerdict(change, review, { of: "unit", package: returned.id }, outcome, key);
  const unitReview = { ...review, ...reviewer, verdict: ruling?.verdict, outcome: ruling?.outcome };
  const pkg = { ...returned, unitReview };

  if (whyNone)
    return markStuck(change, pkg, "partial", {
      reason: "not_verified",
      detail: `its review gave no verdict: ${whyNone}`,
    });
  if (!ruling) return void change.put(pkg);
  if (ruling.verdict !== "fail") return accept(change, pkg);
  const repairsLeft = pkg.id === state.cleanup?.package ? 0 : state.policy.repairs - review.repairs;
  if (ruling.cameBack || repairsLeft <= 0)
    return markStuck(change, pkg, "failed", { reason: "review", detail: ruling.shortfalls.slice(0, 3).join(" ") });
  const agent = wake(pkg.agent, findingsNote([ruling], repairsLeft - 1));
  change.put({ ...pkg, agent, unitReview: { ...unitReview, repairs: review.repairs + 1 } });
  change.emit("package.followed_up", { package: pkg.id, message: "Its review failed." });
}

/** Per-unit reviews replace the final one, but only if they covered every change and the stakes are not high. */
export function unitReviewsSuffice({ tier, packages, reviewers }: RunState): boolean {
  // Once the answer has had a reviewer, only that reviewer can close its findings.
  if (reviewers.length > 0) return false;
  const changes = packages.filter(hasEditsThatCount);
  return tier === "V2" && changes.length > 0 && changes.every(({ unitReview }) => unitReview?.verdict);
}

/** Units get a skeptic each only if all ask for it and none builds on another. Coupled ones get one review, never both. */
export function markUnits(change: Change, added: CheckedPackage[]): void {
  const { policy, tier } = change.state;
  const builders = added.filter(isBuilder);
  if (!policy.unitReviews || tier !== "V2" || !builders.every(({ spec }) => spec.review === "per-unit")) return;
  const units = builders.flatMap(({ spec }) => change.find(spec.id) ?? []);
  const isCoupled = (unit: PackageState): boolean =>
    withInputs(change, [unit]).some((input) => input.id !== unit.id && isBuilder(input));
  if (!units.some((unit) => unit.sweep || isCoupled(unit)))
    for (const unit of units) change.put({ ...unit, perUnit: true });
}
