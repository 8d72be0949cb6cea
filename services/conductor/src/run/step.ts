import { type Mail, outcomeKey } from "@tutti/shared/protocol";
import { takeBaseline } from "./baseline.ts";
import { Change, type Transition } from "./change.ts";
import { keepTime, nextAlarm } from "./clock.ts";
import { cancel, finish } from "./finish.ts";
import { takeCheckerOutcome } from "./integration.ts";
import { takeLeadOutcome } from "./lead.ts";
import { takeReport, takeStop } from "./packages.ts";
import { takeReviewerOutcome } from "./review.ts";
import { schedule } from "./schedule.ts";
import type { Agent, RunState } from "./state.ts";
import { messageKey, takeMessage, waitForPerson } from "./waiting.ts";

export type Message =
  | ({ type: "outcome" } & Omit<Mail, "runId">)
  | { type: "message"; id: string; text: string }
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
  if (message.type === "outcome") takeOutcome(change, message);
  else if (message.type === "message") takeMessage(change, message.id, message.text);
  else if (message.type === "cancel") cancel(change);
  else if (message.type === "fault") finish(change, { code: "internal", message: message.message });
  keepTime(change);
  schedule(change);
  return change;
}

function isNews(state: RunState, message: Message, at: number): boolean {
  if (message.type === "tick") return at >= nextAlarm(state, at);
  if (message.type === "message") return !state.messages.includes(messageKey(message.id));
  if (message.type !== "outcome") return true;
  const isSender = (agent: Agent | undefined): boolean =>
    agent?.id === message.agent && agent.activity === "busy" && agent.assignments === message.assignment;
  return (
    [state.lead, state.reviewer, state.baseline, state.checker].some(isSender) ||
    state.packages.some(({ agent }) => isSender(agent))
  );
}

function takeOutcome(change: Change, { agent: id, assignment, outcome }: Omit<Mail, "runId">): void {
  const { state } = change;
  const key = outcomeKey(id, assignment);
  const paused = outcome.kind === "paused";
  const rested = (agent: Agent): Agent => ({ ...agent, activity: paused ? "due" : "idle" });
  if (paused) waitForPerson(change, { reason: "quota", message: outcome.message });

  const pkg = state.packages.find(({ agent }) => agent?.id === id);
  if (pkg?.agent) {
    const returned = { ...pkg, agent: rested(pkg.agent) };
    if (outcome.kind === "report") takeReport(change, returned, outcome, key);
    else if (outcome.kind === "stopped") takeStop(change, returned, outcome, key);
    else change.put(returned);
  } else if (state.baseline.id === id) {
    state.baseline = rested(state.baseline);
    takeBaseline(change, outcome, key);
  } else if (state.checker.id === id) {
    state.checker = rested(state.checker);
    takeCheckerOutcome(change, outcome, key);
  } else if (state.reviewer?.id === id) {
    state.reviewer = rested(state.reviewer);
    if (!paused) takeReviewerOutcome(change, state.reviewer, outcome, key);
  } else {
    state.lead = rested(state.lead);
    if (!paused) takeLeadOutcome(change, outcome, key);
  }
}
