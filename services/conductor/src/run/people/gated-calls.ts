import type { ApprovalRequest, GatedCall } from "@tutti/contract";
import { clip, type Decision, type Note, someOf } from "@tutti/shared/protocol";
import { agentsOf } from "../agents.ts";
import type { Change } from "../change.ts";
import type { RunState } from "../state.ts";
import { resume, waitForPerson } from "./waiting.ts";

// An agent whose tool calls need approval stays due, and so holds no worker, while the run waits for a person.

export type Gated = GatedCall & { readonly decision?: Decision };

export function holdCalls({ state }: Change, agent: string, calls: GatedCall[]): void {
  state.gated = [...state.gated.filter((call) => call.agent !== agent), ...calls.map((call) => ({ ...call, agent }))];
}

/** An agent that goes on is first told what was decided of its calls. */
export function releaseCalls(state: RunState, agent: string): Note[] {
  const decisions = state.gated.flatMap((call) => (call.agent === agent && call.decision) || []);
  state.gated = state.gated.filter((call) => call.agent !== agent);
  return decisions.length > 0 ? [{ kind: "decisions", decisions }] : [];
}

/** A call whose agent has been stopped is nobody's to decide. */
export function openCalls(state: RunState): Gated[] {
  const undecided = state.gated.filter(({ decision }) => !decision);
  const due = undecided.length > 0 ? agentsOf(state).filter(({ activity }) => activity === "due") : [];
  return undecided.filter(({ agent }) => due.some(({ id }) => id === agent));
}

/** Calls wait their turn behind a question or a plan. */
export function askAboutCalls(change: Change): void {
  const { state } = change;
  if (state.waiting && !state.waiting.calls) return;
  const calls = openCalls(state);
  const approvalsIn = (list: GatedCall[] = []): string => list.map(({ approval }) => approval).join();
  if (approvalsIn(calls) === approvalsIn(state.waiting?.calls)) return;
  if (!calls[0]) return resume(change);
  const message = `Approve or reject each call: ${someOf(calls.map(({ tool }) => tool))}.`;
  waitForPerson(change, { reason: "approval", approval: calls[0].approval, calls, message });
}

export function decideCall(change: Change, call: Gated, { approved, reason }: ApprovalRequest): void {
  const { state } = change;
  const decision = { approval: call.approval, approved, reason: reason && clip(reason, 2000) };
  state.gated = state.gated.map((each) => (each === call ? { ...call, decision } : each));
  state.decisions = { ...state.decisions, [call.approval]: approved };
  change.emit("call.decided", { ...decision, tool: call.tool });
}
