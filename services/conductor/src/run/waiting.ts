import type { Waiting } from "@tutti/contract";
import type { DocumentKey } from "@tutti/shared/protocol";
import type { Change } from "./change.ts";
import { wake } from "./state.ts";

/** Nothing new is assigned until a message comes, and the time does not count against the deadline. */
export function waitForPerson(change: Change, waiting: Waiting): void {
  const { state } = change;
  // Each agent finds out for itself that the credit is gone. Once is enough to tell.
  if (state.waiting && waiting.reason === "quota") return;
  state.waiting = { ...waiting, since: state.waiting?.since ?? change.at };
  change.emit("run.waiting", waiting);
}

export const messageKey = (id: string): DocumentKey => `message.${id}`;

/** Answers a question, resumes a run that was out of credit, or steers a live one. */
export function takeMessage(change: Change, id: string, text: string): void {
  const { state } = change;
  const key = change.store(messageKey(id), text);
  state.messages = [...state.messages, key];
  change.emit("run.message", { text });

  // "I have topped up" is passed on, but is no reason to wake the lead.
  const steers = state.waiting?.reason !== "quota";
  const note = { kind: "message", text: key, steers } as const;
  state.lead = { ...state.lead, notes: [...state.lead.notes, note] };
  if (steers) {
    state.steered ||= !state.waiting;
    state.reviewer &&= change.halt(state.reviewer);
    state.challenged = false;
  }
  if (state.reviewer?.activity === "due") state.reviewer = wake(state.reviewer, note);
  if (state.waiting) {
    state.deadline += Math.max(0, change.at - state.waiting.since);
    state.waiting = undefined;
    change.emit("run.resumed", {});
  }
}
