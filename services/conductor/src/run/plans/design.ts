import type { Plan, TaskContract } from "@tutti/contract";
import { clip, type DocumentKey, type Note, type Outcome } from "@tutti/shared/protocol";
import { type Agent, newAgent, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { layersToMerge } from "../files/layers.ts";
import { finish } from "../finish.ts";
import { keepConfidential } from "../limits/confidential.ts";
import { takeSeat } from "../limits/seats.ts";
import { messageNotes } from "../people/messages.ts";
import { waitForPerson } from "../people/waiting.ts";
import { graverClass } from "../review/tier.ts";
import {
  askToReview,
  findingsNote,
  modelOfReviewer,
  newReviewer,
  type Reviewer,
  readVerdict,
} from "../review/verdicts.ts";
import type { RunState } from "../state.ts";
import { describeStop } from "../wording.ts";
import { checkPlan } from "./check.ts";
import { askOpenQuestions, propose } from "./proposal.ts";

// Planning by an architect, a skeptic of the design, and then a planner. The lead hears only of the plan that results.

/** Planning by an architect and then a planner, while it lasts. */
export type Design = {
  readonly role: "architect" | "planner";
  readonly author: Agent;
  readonly isPass: boolean;
  readonly skeptic?: Reviewer;
  /** The architect's plan while it is reviewed, and then what of it binds the planner. */
  readonly draft?: { plan: Plan; outcome: DocumentKey };
  readonly passed?: TaskContract;
  readonly repairs: number;
  readonly refusals: number;
};

const MOST_REFUSALS = 3;
const THE_DESIGN = { of: "design" } as const;

function hire(
  state: RunState,
  role: "architect" | "planner",
  ...notes: Note[]
): Pick<Design, "role" | "author" | "isPass"> {
  const isPass = !takeSeat(state);
  return { role, isPass, author: wake(newAgent(isPass ? `pass-${role}` : role), { kind: "task" }, ...notes) };
}

export function startDesign({ state }: Change): void {
  state.design = { ...hire(state, "architect"), repairs: 0, refusals: 0 };
}

export function scheduleDesign(change: Change, design: Design): void {
  const { state } = change;
  // Every plan would be refused from here on, and its author asked for another.
  if (state.closing) return finish(change, { code: "deadline", message: `No work could start: ${state.closing}.` });
  const { author, role, isPass, skeptic } = design;
  // A run that continues another has edits before it has a design.
  const base = layersToMerge(change);
  if (author.activity === "due") {
    state.design = {
      ...design,
      author: change.assign(author, { role, model: state.models[isPass ? "lead" : "strong"], base }),
    };
  } else if (skeptic?.agent.activity === "due") {
    const agent = change.assign(skeptic.agent, {
      role: "verifier",
      lens: skeptic.lens,
      model: modelOfReviewer(state, skeptic),
      base,
    });
    state.design = { ...design, skeptic: { ...skeptic, agent } };
  }
}

/** Whatever the author is told makes its last plan, and any review of that, out of date. */
export function sendToAuthor(change: Change, note: Note): void {
  const { design } = change.state;
  if (!design) return;
  const skeptic = design.skeptic && { ...design.skeptic, agent: change.halt(design.skeptic.agent) };
  change.state.design = { ...design, skeptic, author: wake(design.author, note) };
}

export function takeAuthorOutcome(
  change: Change,
  before: Design,
  author: Agent,
  outcome: Outcome,
  key: DocumentKey,
): void {
  const { state } = change;
  // A person who wrote meanwhile is heard before anything is built on this.
  const design = { ...before, author: author.notes.length > 0 ? wake(author) : author };
  state.design = design;
  if (design.author.activity === "due") return;
  if (outcome.kind === "question") return waitForPerson(change, { reason: "question", message: outcome.question });
  if (outcome.kind !== "plan")
    return giveUp(
      change,
      `The ${design.role} could not go on: ${outcome.kind === "stopped" ? describeStop(outcome) : "it made no plan"}.`,
    );

  const plan = design.role === "planner" && design.passed ? onTheDesign(outcome.plan, design.passed) : outcome.plan;
  if (!keepConfidential(change, plan)) return;
  change.emit("plan.proposed", { by: design.role, packages: plan.packages.length });
  if (askOpenQuestions(change, plan, design.role)) return;
  // The architect's packages are only a sketch, unless there is just the one, which then needs no planner.
  const check = design.role === "planner" || isAtomic(plan) ? checkPlan(state, plan, { by: design.role }) : undefined;
  if (check && !check.ok) return refuse(change, design, check.reasons);
  if (design.role === "planner") return propose(change, plan, "planner");

  const skeptic = design.skeptic ?? newReviewer("skeptic", "design-skeptic", !takeSeat(state));
  const note = { kind: "design_review", outcome: key, again: design.repairs > 0 || skeptic.shown.length > 0 } as const;
  const asked = askToReview(change, skeptic, THE_DESIGN, note);
  const agent = wake(asked.agent, ...messageNotes(state, skeptic.shown));
  state.design = { ...design, draft: { plan, outcome: key }, skeptic: { ...asked, agent } };
}

const isAtomic = ({ packages }: Plan): boolean => packages.length === 1;

function refuse(change: Change, design: Design, reasons: string[]): void {
  change.emit("plan.rejected", { reasons });
  if (design.refusals + 1 >= MOST_REFUSALS)
    return giveUp(change, `The ${design.role}'s plans kept being refused: ${reasons.join(" ")}`);
  change.state.design = { ...design, refusals: design.refusals + 1 };
  sendToAuthor(change, { kind: "refusal", reasons });
}

export function takeDesignVerdict(
  change: Change,
  before: Design,
  returned: Reviewer,
  outcome: Outcome,
  key: DocumentKey,
): void {
  const { state } = change;
  const { reviewer, ruling, none } =
    outcome.kind === "paused"
      ? ({ reviewer: returned } as ReturnType<typeof readVerdict>)
      : readVerdict(change, returned, THE_DESIGN, outcome, key);
  const design = { ...before, skeptic: ruling ? { ...reviewer, shown: [key, ...state.messages] } : reviewer };
  state.design = design;
  if (none) return giveUp(change, `The design was not verified: ${none}.`);
  if (!ruling || !design.draft) return;

  if (ruling.verdict !== "fail") {
    const { plan, outcome: passed } = design.draft;
    if (isAtomic(plan)) return propose(change, plan, "architect");
    const { packages: _, ...terms } = plan;
    state.design = {
      ...design,
      ...hire(state, "planner", ...messageNotes(state), {
        kind: "design",
        outcome: passed,
        review: { lens: ruling.lens, outcome: key },
      }),
      passed: terms,
      draft: undefined,
      refusals: 0,
    };
    return;
  }
  const repairsLeft = ruling.cameBack ? 0 : state.policy.repairs - design.repairs;
  const trouble = `The design did not pass its review. ${ruling.shortfalls.join(" ")}`;
  if (repairsLeft <= 0 && state.policy.whenStuck !== "ask") return giveUp(change, trouble);
  state.design = { ...design, repairs: design.repairs + 1 };
  sendToAuthor(change, findingsNote([ruling], Math.max(0, repairsLeft - 1)));
  if (repairsLeft <= 0)
    waitForPerson(change, { reason: "question", stuck: true, message: `${trouble} How should the architect go on?` });
}

const RISKS = ["low", "med", "high"] as const;

/** The planner arranges the work. It cannot replace the design that was reviewed, drop its terms or lower its risk. */
function onTheDesign(plan: Plan, passed: NonNullable<Design["passed"]>): Plan {
  const risk = RISKS.findLast((each) => each === plan.assessment?.risk || each === passed.assessment?.risk);
  const both = (list: "checks" | "constraints" | "acceptance" | "deliverables"): string[] => [
    ...new Set([...(passed[list] ?? []), ...(plan[list] ?? [])]),
  ];
  return {
    ...plan,
    design: passed.design ?? plan.design,
    riskClass: graverClass(plan.riskClass, passed.riskClass ?? "elevated"),
    assessment: { ...passed.assessment, ...plan.assessment, risk },
    deliverables: both("deliverables"),
    constraints: both("constraints"),
    acceptance: both("acceptance"),
    checks: both("checks"),
    fixesChecks: plan.fixesChecks || passed.fixesChecks,
    changesTests: plan.changesTests ?? passed.changesTests,
  };
}

/** The planner cannot change the design, so what a person says after its review reaches the workers beside it. */
export function outrankDesign({ state }: Change, words: string): void {
  const passed = state.design?.passed;
  if (!state.design || !passed) return;
  const constraint = `After the design was written, the user said this, which outranks it: ${clip(words, 4000)}`;
  state.design = { ...state.design, passed: { ...passed, constraints: [...(passed.constraints ?? []), constraint] } };
}

const giveUp = (change: Change, message: string): void => finish(change, { code: "no_plan", message });
