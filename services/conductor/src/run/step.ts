import type { ApprovalRequest } from "@tutti/contract";
import { type Mail, type Outcome, outcomeKey } from "@tutti/shared/protocol";
import { agentsOf } from "./agents.ts";
import { Change, type Transition } from "./change.ts";
import { cancel, finish } from "./finish.ts";
import { keepTime, nextAlarm } from "./limits/clock.ts";
import { takeOutcome } from "./outcomes.ts";
import { decideCall, openCalls } from "./people/gated-calls.ts";
import { messageKey, takeMessage } from "./people/messages.ts";
import { takeApproval } from "./plans/proposal.ts";
import { schedule } from "./schedule.ts";
import type { RunState } from "./state.ts";

// The rules of a run. Start here, then read `schedule.ts`, which ends every step, and `finish.ts`, which ends the run.
//
//   task -> lead -> plan -> workers -> merge, checks -> lead's answer -> reviewers -> result
//
// state.ts, change.ts   what a run knows, and the one step that is being made of it
// start.ts              the first step; `policy.ts` gives its fields, and `continuing.ts` an earlier run's work
// outcomes.ts           hands an agent's outcome to the rule for its post
// lead/                 when the lead is woken, and what its moves and its answer lead to
// plans/                a plan is designed, checked, proposed and adopted
// work/                 a package starts, reports, is followed up and ends
// sweeps/               a package that is done in batches, and the digests of many reports
// files/                whose edits count, the merge, the checks and the cleanup
// review/               the tier, and the reviews of a design, a unit and the answer
// people/               waiting for a person, and what their messages and decisions do
// limits/               seats, time, repairs, barren rounds and confidential work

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
 * No clock, id, Redis or model is inside: time comes in as `at`, and work to do leaves as effects.
 * Any message may come twice, or late. One that changes nothing gives undefined.
 */
export function step(state: RunState, message: Message, at: number): Transition | undefined {
  if (state.end || !isNews(state, message, at)) return undefined;
  const change = new Change(state, at);
  take(change, message);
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

function take(change: Change, message: Message): void {
  switch (message.type) {
    case "outcome":
      return takeOutcome(change, message.agent, message.outcome, outcomeKey(message.agent, message.assignment));
    case "message":
      return takeMessage(change, message.id, message.text);
    case "approval":
      return takeDecision(change, message.id, message);
    case "role_missing":
      return tellOfMissingRole(change, message);
    case "cancel":
      return cancel(change);
    case "fault":
      return finish(change, { code: "internal", message: message.message });
  }
}

function takeDecision(change: Change, id: string, decision: ApprovalRequest): void {
  const call = openCalls(change.state).find(({ approval }) => approval === id);
  if (call) decideCall(change, call, decision);
  else takeApproval(change, id, decision);
}

const REMEMBERED_UNSERVED = 300;

function tellOfMissingRole(change: Change, { agent, assignment, role, doneByConductor }: RoleMissing): void {
  const { state } = change;
  state.unserved = [...state.unserved, outcomeKey(agent, assignment)].slice(-REMEMBERED_UNSERVED);
  const pkg = state.packages.find((each) => each.agent?.id === agent);
  change.emit("role.missing", { agent, package: pkg?.id, role, doneByConductor });
}
