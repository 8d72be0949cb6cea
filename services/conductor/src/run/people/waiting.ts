import type { Waiting } from "@tutti/contract";
import type { Change } from "../change.ts";
import { discreet } from "./discretion.ts";

/** Nothing new is assigned until a person acts, and the time does not count against the deadline. */
export function waitForPerson(change: Change, asked: Waiting): void {
  const { state } = change;
  const isOwnWords = asked.reason === "question" && !asked.stuck;
  const waiting = isOwnWords ? { ...asked, message: discreet(state, asked.message) } : asked;
  state.waiting = { ...waiting, since: state.waiting?.since ?? change.at };
  change.emit("run.waiting", waiting);
}

export function waitForCredit(change: Change, { message, until }: { message: string; until?: number }): void {
  // Each agent finds out for itself that the credit is gone. Once is enough to tell.
  if (change.state.waiting) return;
  waitForPerson(change, {
    reason: "quota",
    message,
    until: until === undefined ? undefined : new Date(until).toISOString(),
  });
}

export function resume(change: Change): void {
  const { state } = change;
  if (!state.waiting) return;
  state.deadline += Math.max(0, change.at - state.waiting.since);
  state.waiting = undefined;
  change.emit("run.resumed", {});
}
