import type { ApprovalRequest } from "@tutti/contract";
import { type DocumentKey, type Mail, type Outcome, outcomeKey } from "@tutti/shared/protocol";
import { type Agent, agentsOf } from "./agents.ts";
import { Change, type Transition } from "./change.ts";
import { takeBaseline } from "./files/baseline.ts";
import { takeCheckerOutcome } from "./files/integration.ts";
import { cancel, finish } from "./finish.ts";
import { takeLeadOutcome } from "./lead/moves.ts";
import { keepTime, nextAlarm } from "./limits/clock.ts";
import { decideCall, holdCalls, openCalls } from "./people/gated-calls.ts";
import { messageKey, takeMessage } from "./people/messages.ts";
import { waitForPerson } from "./people/waiting.ts";
import { takeAuthorOutcome, takeDesignVerdict } from "./plans/design.ts";
import { takeApproval } from "./plans/proposal.ts";
import { takeReviewerOutcome } from "./review/of-answer.ts";
import { takeUnitVerdict } from "./review/of-unit.ts";
import { schedule } from "./schedule.ts";
import type { RunState } from "./state.ts";
import { stopAtCap, takeSplit } from "./sweeps/batches.ts";
import { takeChildPlan } from "./work/orchestrators.ts";
import type { Staffed } from "./work/package.ts";
import { takeReport, takeStop } from "./work/reports.ts";

type About = Pick<Mail, "agent" | "assignment">;
type RoleMissing = About & { role: string; doneByConductor: boolean };

export type Message =
  | ({ type: "outcome"; outcome: Outcome } & About)
  | ({ type: "role_missing" } & RoleMissing)
  | { type: "message"; id: string; text: string }
  | ({ type: "approval"; id: string } & ApprovalRequest)
  | { type: "cancel" }
  | { type: "tick" }
  /** The rules threw on an earlier message, which is a bug. The run ends rather than hangs. */
  | { type: "fault"; message: string };

/**
 * The rules of a run. No clock, id, Redis or model is inside: time comes in as `at`, and work to do leaves as effects.
 * Any message may come twice, or late. One that changes nothing gives undefined.
 */
export function step(state: RunState, message: Message, at: number): Transition | undefined {
  if (state.end || !isNews(state, message, at)) return undefined;
  const change = new Change(state, at);
  if (message.type === "outcome")
    takeOutcome(change, message.agent, message.outcome, outcomeKey(message.agent, message.assignment));
  else if (message.type === "role_missing") tellOfMissingRole(change, message);
  else if (message.type === "message") takeMessage(change, message.id, message.text);
  else if (message.type === "approval") takeDecision(change, message.id, message);
  else if (message.type === "cancel") cancel(change);
  else if (message.type === "fault") finish(change, { code: "internal", message: message.message });
  keepTime(change);
  schedule(change);
  return change;
}

function isNews(state: RunState, message: Message, at: number): boolean {
  const isCurrent = ({ agent: id, assignment }: About): boolean =>
    agentsOf(state).some((agent) => agent.id === id && agent.activity === "busy" && agent.assignments === assignment);
  switch (message.type) {
    case "tick":
      return at >= nextAlarm(state, at);
    case "message":
      return !state.messages.includes(messageKey(message.id));
    case "approval":
      return state.waiting?.approval === message.id || openCalls(state).some(({ approval }) => approval === message.id);
    case "outcome":
      return isCurrent(message);
    case "role_missing":
      return isCurrent(message) && !state.unserved.includes(outcomeKey(message.agent, message.assignment));
    default:
      return true;
  }
}

function takeDecision(change: Change, id: string, decision: ApprovalRequest): void {
  const call = openCalls(change.state).find(({ approval }) => approval === id);
  if (call) decideCall(change, call, decision);
  else takeApproval(change, id, decision);
}

function takeOutcome(change: Change, id: string, ended: Outcome, key: DocumentKey): void {
  const { state } = change;
  const outcome: Outcome = ended.kind === "approvals" ? { kind: "paused", message: "" } : ended;
  const paused = outcome.kind === "paused";
  const rested = (agent: Agent): Agent => ({ ...agent, activity: paused ? "due" : "idle" });
  if (ended.kind === "approvals") holdCalls(change, id, ended.calls);
  else if (paused) {
    const until = outcome.until === undefined ? undefined : new Date(outcome.until).toISOString();
    waitForPerson(change, { reason: "quota", message: outcome.message, until });
  }

  const { design } = state;
  if ([state.lead, state.baseline, state.checker, design?.author].some((agent) => agent?.id === id))
    change.emit("agent.finished", { agent: id });
  const reviewer = state.reviewers.find(({ agent }) => agent.id === id);
  const pkg = state.packages.find((each): each is Staffed => each.agent?.id === id || each.unitReview?.agent.id === id);
  if (pkg?.unitReview?.agent.id === id) {
    takeUnitVerdict(change, pkg, { ...pkg.unitReview, agent: rested(pkg.unitReview.agent) }, outcome, key);
  } else if (pkg) takeWorkerOutcome(change, { ...pkg, agent: rested(pkg.agent) }, outcome, key);
  else if (reviewer) takeReviewerOutcome(change, { ...reviewer, agent: rested(reviewer.agent) }, outcome, key);
  else if (design?.author.id === id) takeAuthorOutcome(change, design, rested(design.author), outcome, key);
  else if (design?.skeptic?.agent.id === id) {
    takeDesignVerdict(change, design, { ...design.skeptic, agent: rested(design.skeptic.agent) }, outcome, key);
  } else if (state.baseline.id === id) {
    state.baseline = rested(state.baseline);
    takeBaseline(change, outcome, key);
  } else if (state.checker.id === id) {
    state.checker = rested(state.checker);
    takeCheckerOutcome(change, outcome, key);
  } else {
    state.lead = rested(state.lead);
    if (!paused) takeLeadOutcome(change, outcome, key);
  }
}

function takeWorkerOutcome(change: Change, pkg: Staffed, outcome: Outcome, key: DocumentKey): void {
  if (outcome.kind === "report") takeReport(change, pkg, outcome, key);
  else if (outcome.kind === "stopped") {
    takeStop(change, pkg, outcome, key);
    if (outcome.reason === "cap") stopAtCap(change, pkg);
  } else if (outcome.kind === "plan") takeChildPlan(change, pkg, outcome.plan);
  else if (outcome.kind === "split") takeSplit(change, pkg, outcome);
  else change.put(pkg);
}

const REMEMBERED_UNSERVED = 300;

function tellOfMissingRole(change: Change, { agent, assignment, role, doneByConductor }: RoleMissing): void {
  const { state } = change;
  state.unserved = [...state.unserved, outcomeKey(agent, assignment)].slice(-REMEMBERED_UNSERVED);
  const pkg = state.packages.find((each) => each.agent?.id === agent);
  change.emit("role.missing", { agent, package: pkg?.id, role, doneByConductor });
}
