import type { DocumentKey, Note } from "@tutti/shared/protocol";
import { tell } from "../agents.ts";
import type { Change } from "../change.ts";
import { settleCleanup } from "../files/cleanup.ts";
import { outrankDesign, sendToAuthor } from "../plans/design.ts";
import { answerOwnPlan, OVERTAKEN, sendBack } from "../plans/proposal.ts";
import { haltReviewer } from "../review/verdicts.ts";
import type { RunState } from "../state.ts";
import { noteUsersNames } from "./discretion.ts";
import { decideCall, openCalls } from "./gated-calls.ts";
import { resume } from "./waiting.ts";

export const messageKey = (id: string): DocumentKey => `message.${id}`;

/** What people have written to the run, for an agent that has been `shown` some of it. */
export const messageNotes = ({ messages }: RunState, shown: readonly DocumentKey[] = []): Note[] =>
  messages.filter((text) => !shown.includes(text)).map((text) => ({ kind: "message", text, steers: false }));

/** Answers a question, sends a waiting plan back, resumes a run that was out of credit, or steers a live one. */
export function takeMessage(change: Change, id: string, text: string): void {
  const { state } = change;
  const { waiting, proposal, design } = state;
  const key = change.store(messageKey(id), text);
  state.messages = [...state.messages, key];
  noteUsersNames(state, text);
  state.proposal = undefined;
  change.emit("run.message", { text });
  // To write instead of deciding is to say no, for that reason.
  for (const call of waiting?.calls ? openCalls(state) : [])
    decideCall(change, call, { approved: false, reason: text });
  resume(change);

  const isTopUp = waiting?.reason === "quota";
  const answersOwnPlan = proposal?.by === "user" && waiting?.reason === "question";
  const note = { kind: "message", text: key, steers: !isTopUp && !answersOwnPlan && !design } as const;
  state.lead = tell(state.lead, note);
  if (answersOwnPlan) return answerOwnPlan(change, proposal, text);
  if (isTopUp) return tellPausedReviewers(state, note);
  if (design) {
    outrankDesign(change, waiting?.reason === "question" ? `${text} (in answer to: ${waiting.message})` : text);
    return sendToAuthor(change, note);
  }
  if (proposal) sendBack(change, proposal, [OVERTAKEN]);
  state.steered ||= !waiting;
  setDraftAside(change);
}

/** "I have topped up" is passed on, but is no reason to wake anyone or to start a review again. */
function tellPausedReviewers(state: RunState, note: Note): void {
  state.reviewers = state.reviewers.map((each) =>
    each.agent.activity === "due" ? { ...each, agent: tell(each.agent, note) } : each,
  );
}

/** The lead will answer again, so whatever was being done with its last answer stops. */
function setDraftAside(change: Change): void {
  const { state } = change;
  state.reviewers = state.reviewers.map((reviewer) => haltReviewer(change, reviewer));
  state.challenged = false;
  settleCleanup(change);
}

export const isSteering = (note: Note): boolean => note.kind === "message" && note.steers;
