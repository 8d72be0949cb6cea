import { keepBack } from "@tutti/shared/protocol";
import type { Change } from "../change.ts";
import { finish } from "../finish.ts";
import { resume } from "../people/waiting.ts";
import type { RunState } from "../state.ts";
import { cancelOpenPackages } from "../work/endings.ts";
import { isOpen } from "../work/package.ts";
import { close } from "./closing.ts";

/** The time from which only the answer and its review are worked on. */
export const closesAt = ({ deadline, caps }: RunState): number => deadline - keepBack(caps).seconds * 1000;

/** The next time at which the clock alone changes the run. */
export function nextAlarm(state: RunState, now: number): number {
  if (state.waiting?.until) return Date.parse(state.waiting.until);
  if (state.end || state.waiting) return Number.POSITIVE_INFINITY;
  const hasClosed = now >= closesAt(state) && state.closing && !state.packages.some(isOpen);
  const alarm = hasClosed ? state.deadline : closesAt(state);
  // A gate's time is set by a later message, so until then the run is looked at often.
  return state.gate ? Math.min(alarm, state.gate.until ?? now + 1000) : alarm;
}

/** Near the deadline work stops, so that there is time to answer. At the deadline the run ends with what it has. */
export function keepTime(change: Change): void {
  const { state, at } = change;
  if (state.waiting?.until && at >= Date.parse(state.waiting.until)) resume(change);
  if (state.gate?.until !== undefined && at >= state.gate.until) state.gate = undefined;
  if (state.end || state.waiting || at < closesAt(state)) return;
  const cap = `caps.seconds is ${state.caps.seconds}`;
  cancelOpenPackages(change, `time ran out (${cap})`);
  if (at >= state.deadline) finish(change, { code: "deadline", message: `The run reached its deadline: ${cap}.` });
  else close(change, `time is nearly up (${cap})`);
}
