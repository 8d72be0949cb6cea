import { hidesRouting } from "../../view/hidden/events.ts";
import { namesIn, ownWordsMask } from "../../view/hidden/mask.ts";
import { routingOf } from "../../view/hidden/routing.ts";
import type { RunState } from "../state.ts";

// Where the policy hides the routing, a question must not name the team, but may use the user's own names.

const MOST_NAMES = 300;

export function noteUsersNames(state: RunState, words: string): void {
  if (!hidesRouting(state.policy)) return;
  state.usersNames = [...new Set([...(state.usersNames ?? []), ...namesIn(words)])].slice(0, MOST_NAMES);
}

/** A question goes out in an event, which is shown with no state at hand. So it is cleaned when it is asked. */
export const discreet = (state: RunState, question: string): string =>
  hidesRouting(state.policy) ? ownWordsMask(routingOf(state, state.usersNames ?? []))(question) : question;
