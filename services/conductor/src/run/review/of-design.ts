import type { Plan } from "@tutti/contract";
import type { DocumentKey, Outcome } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { takeSeat } from "../limits/seats.ts";
import { messageNotes } from "../people/messages.ts";
import { waitForPerson } from "../people/waiting.ts";
import { type Design, giveUpDesign, hireAuthor, isAtomic, sendToAuthor } from "../plans/design.ts";
import { propose } from "../plans/proposal.ts";
import { askToReview, findingsNote, newReviewer, type Reviewer, type Ruling, readVerdict } from "./verdicts.ts";

const THE_DESIGN = { of: "design" } as const;

/** No work is planned on a design until a skeptic has passed it. `key` is where the architect's plan is stored. */
export function startDesignReview(change: Change, design: Design, plan: Plan, key: DocumentKey): void {
  const { state } = change;
  const skeptic = design.skeptic ?? newReviewer("skeptic", "design-skeptic", !takeSeat(state));
  const note = { kind: "design_review", outcome: key, again: design.repairs > 0 || skeptic.shown.length > 0 } as const;
  const asked = askToReview(change, skeptic, THE_DESIGN, note, ...messageNotes(state, skeptic.shown));
  state.design = { ...design, draft: { plan, outcome: key }, skeptic: asked };
}

export function takeDesignVerdict(
  change: Change,
  before: Design,
  skeptic: Reviewer,
  outcome: Outcome,
  key: DocumentKey,
): void {
  const { state } = change;
  const { reviewer, ruling, whyNone } = readVerdict(change, skeptic, THE_DESIGN, outcome, key);
  const design = { ...before, skeptic: ruling ? { ...reviewer, shown: [key, ...state.messages] } : reviewer };
  state.design = design;
  if (whyNone) return giveUpDesign(change, `The design was not verified: ${whyNone}.`);
  if (!ruling || !design.draft) return;
  if (ruling.verdict === "fail") return repairDesign(change, design, ruling);

  const { plan, outcome: passed } = design.draft;
  if (isAtomic(plan)) return propose(change, plan, "architect");
  const { packages: _, ...terms } = plan;
  const note = { kind: "design", outcome: passed, review: { lens: ruling.lens, outcome: key } } as const;
  const planner = hireAuthor(state, "planner", ...messageNotes(state), note);
  state.design = { ...design, ...planner, passed: terms, draft: undefined, refusals: 0 };
}

/** With no repair left the run ends, unless the policy asks a person how to go on. */
function repairDesign(change: Change, design: Design, ruling: Ruling): void {
  const { state } = change;
  const repairsLeft = ruling.cameBack ? 0 : state.policy.repairs - design.repairs;
  const trouble = `The design did not pass its review. ${ruling.shortfalls.join(" ")}`;
  if (repairsLeft <= 0 && state.policy.whenStuck !== "ask") return giveUpDesign(change, trouble);
  state.design = { ...design, repairs: design.repairs + 1 };
  sendToAuthor(change, findingsNote([ruling], Math.max(0, repairsLeft - 1)));
  if (repairsLeft <= 0)
    waitForPerson(change, { reason: "question", stuck: true, message: `${trouble} How should the architect go on?` });
}
