import type { Plan, TaskContract } from "@tutti/contract";
import { clip, type DocumentKey, type Note, type Outcome } from "@tutti/shared/protocol";
import { type Agent, newAgent, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { layersToMerge } from "../files/layers.ts";
import { finish } from "../finish.ts";
import { keepConfidential } from "../limits/confidential.ts";
import { takeSeat } from "../limits/seats.ts";
import { waitForPerson } from "../people/waiting.ts";
import { startDesignReview } from "../review/of-design.ts";
import { graverClass } from "../review/tier.ts";
import { assignReviewer, haltReviewer, type Reviewer } from "../review/verdicts.ts";
import type { RunState } from "../state.ts";
import { whyEnded } from "../wording.ts";
import { checkPlan, MOST_REFUSALS } from "./check.ts";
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

export function hireAuthor(
  state: RunState,
  role: "architect" | "planner",
  ...notes: Note[]
): Pick<Design, "role" | "author" | "isPass"> {
  const isPass = !takeSeat(state);
  return { role, isPass, author: wake(newAgent(isPass ? `pass-${role}` : role), { kind: "task" }, ...notes) };
}

export function startDesign({ state }: Change): void {
  state.design = { ...hireAuthor(state, "architect"), repairs: 0, refusals: 0 };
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
    state.design = { ...design, skeptic: assignReviewer(change, skeptic, base) };
  }
}

/** Whatever the author is told makes its last plan, and any review of that, out of date. */
export function sendToAuthor(change: Change, note: Note): void {
  const { design } = change.state;
  if (!design) return;
  const skeptic = design.skeptic && haltReviewer(change, design.skeptic);
  change.state.design = { ...design, skeptic, author: wake(design.author, note) };
}

export function takeAuthorOutcome(change: Change, design: Design, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  const { author, role } = design;
  // A person who wrote meanwhile is heard before anything is built on this.
  if (author.notes.length > 0) {
    state.design = { ...design, author: wake(author) };
    return;
  }
  if (outcome.kind === "question") return waitForPerson(change, { reason: "question", message: outcome.question });
  if (outcome.kind !== "plan")
    return giveUpDesign(change, `The ${role} could not go on: ${whyEnded(outcome, "it made no plan")}.`);

  const plan = role === "planner" && design.passed ? onTheDesign(outcome.plan, design.passed) : outcome.plan;
  if (!keepConfidential(change, plan)) return;
  change.emit("plan.proposed", { by: role, packages: plan.packages.length });
  if (askOpenQuestions(change, plan, role)) return;
  // The architect's packages are only a sketch, unless no planner will follow.
  const check = role === "planner" || isAtomic(plan) ? checkPlan(state, plan, { by: role }) : undefined;
  if (check && !check.ok) refuse(change, design, check.reasons);
  else if (role === "planner") propose(change, plan, role);
  else startDesignReview(change, design, plan, key);
}

/** A design of one package needs no planner. */
export const isAtomic = ({ packages }: Plan): boolean => packages.length === 1;

function refuse(change: Change, design: Design, reasons: string[]): void {
  change.emit("plan.rejected", { reasons });
  if (design.refusals + 1 >= MOST_REFUSALS)
    return giveUpDesign(change, `The ${design.role}'s plans kept being refused: ${reasons.join(" ")}`);
  change.state.design = { ...design, refusals: design.refusals + 1 };
  sendToAuthor(change, { kind: "refusal", reasons });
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

export const giveUpDesign = (change: Change, message: string): void => finish(change, { code: "no_plan", message });
