import type { ApprovalRequest, Plan } from "@tutti/contract";
import { clip, type DocumentKey } from "@tutti/shared/protocol";
import { tell, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { cancel } from "../finish.ts";
import { isSteering } from "../people/messages.ts";
import { resume, waitForPerson } from "../people/waiting.ts";
import { adoptPlan } from "./adoption.ts";
import { checkPlan } from "./check.ts";
import { outrankDesign, sendToAuthor } from "./design.ts";

export type Author = "user" | "lead" | "architect" | "planner";

/** A plan that waits for a person. It is kept whole only for that long. */
export type Proposal = { readonly plan: Plan; readonly by: Author; readonly document: DocumentKey };

export const OVERTAKEN =
  "The plan has not started, because the user wrote first. If it is still wanted, submit it again.";

/** A plan that has passed its check starts, unless it has open questions or the policy wants a person's approval. */
export function propose(change: Change, plan: Plan, by: Author): void {
  const { policy, lead } = change.state;
  if (askOpenQuestions(change, plan, by)) return;
  if (!policy.approvePlan) return adopt(change, { plan, by });
  // The lead is not woken during a wait, so it hears first from a person who wrote while it planned.
  if (by === "lead" && lead.notes.some(isSteering)) return sendBack(change, { plan, by }, [OVERTAKEN]);
  const approval = hold(change, plan, by);
  waitForPerson(change, { reason: "approval", approval, message: `Approve the plan: ${clip(plan.goal, 500)}` });
}

export function askOpenQuestions(change: Change, plan: Plan, by: Author): boolean {
  if (!plan.openQuestions?.length) return false;
  hold(change, plan, by);
  waitForPerson(change, { reason: "question", message: plan.openQuestions.join("\n") });
  return true;
}

function hold(change: Change, plan: Plan, by: Author): string {
  const { state } = change;
  const id = `plan-${++state.proposals}`;
  state.proposal = { plan, by, document: change.store(id, plan) };
  if (by === "lead" || by === "user") change.emit("plan.proposed", { by, packages: plan.packages.length });
  return id;
}

/** Checked again, since other work may have gone on while the plan waited. */
function adopt(change: Change, { plan, by }: Pick<Proposal, "plan" | "by">): void {
  const { state } = change;
  const check = checkPlan(state, plan, { by });
  if (!check.ok || state.closing)
    return sendBack(change, { plan, by }, check.ok ? [`${state.closing}`] : check.reasons);
  state.design = undefined;
  const contract = adoptPlan(change, plan, check.packages, by);
  if (by === "lead") return;
  const note = { kind: "given_plan", contract, by: by === "user" ? by : "planner" } as const;
  state.lead = tell(state.lead, note);
}

/** The user's own plan has no author here to revise it, so that falls to the lead, who has yet to see it. */
export function sendBack(change: Change, { plan, by }: Pick<Proposal, "plan" | "by">, reasons: string[]): void {
  const { state } = change;
  // A plan that never started is not a round that came back empty.
  state.rounds = undefined;
  if (by === "user") {
    const text = change.store("plan.returned", `This is the plan that I supplied:\n${JSON.stringify(plan)}`);
    state.lead = wake(state.lead, { kind: "message", text, steers: false });
  }
  const note = { kind: "refusal", reasons } as const;
  if (by === "lead" || by === "user") state.lead = wake(state.lead, note);
  else sendToAuthor(change, note);
}

export function takeApproval(change: Change, id: string, { approved, reason }: ApprovalRequest): void {
  const { state } = change;
  const { proposal } = state;
  state.proposal = undefined;
  state.decisions = { ...state.decisions, [id]: approved };
  resume(change);
  if (!proposal) return;
  if (approved) return adopt(change, reason ? { ...proposal, plan: constrained(proposal.plan, reason) } : proposal);
  change.emit("plan.rejected", { reasons: [reason ?? "The user rejected it."] });
  if (proposal.by === "user" && !reason) return cancel(change);
  if (reason) outrankDesign(change, reason);
  sendBack(change, proposal, [`The user rejected the plan${reason ? `: ${reason}` : "."}`]);
}

/** The user's answers to the questions in their own plan go to every worker, and the plan goes ahead. */
export function answerOwnPlan(change: Change, { plan }: Proposal, text: string): void {
  const asked = plan.openQuestions?.join(" ");
  propose(change, { ...constrained(plan, `${text} (in answer to: ${asked})`), openQuestions: undefined }, "user");
}

const constrained = (plan: Plan, words: string): Plan => ({
  ...plan,
  constraints: [...(plan.constraints ?? []), `The user says: ${words}`],
});
