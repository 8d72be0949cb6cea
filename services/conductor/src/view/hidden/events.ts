import type { Event, NewEvent, Policy, RunError, Waiting } from "@tutti/contract";
import type { WireEvent } from "@tutti/shared";

export const hidesRouting = ({ shows }: Pick<Policy, "shows">, view?: "full"): boolean =>
  shows === "answer" && view !== "full";

/** Their messages speak only of what the caller gave. */
const PLAIN_ERRORS = ["deadline", "check_cannot_start", "no_confidential_model"];

const ERRORS = new Map([
  ["cap", "A cap was reached."],
  ["model", "A model could not be called."],
  ["timeout", "A model timed out."],
]);

export function hiddenError(error: RunError): RunError {
  if (PLAIN_ERRORS.includes(error.code)) return error;
  const known = ERRORS.get(error.code);
  return {
    code: known ? error.code : "not_finished",
    message: `${known ?? "The work could not be finished."} The run's full view has the cause.`,
  };
}

const WAITS = {
  question: "Part of the work is stuck, and trying again has not helped. How should it go on?",
  quota: "A provider is out of credit. Top it up, then send the run a message.",
  approval: "A plan waits for approval. The run's full view has it.",
};

/** An agent's question was cleaned when it was asked. A call is shown whole, since a person must judge it. */
export const hiddenWaiting = ({ reason, approval, calls, until, stuck, message }: Waiting): Waiting => ({
  reason,
  approval,
  calls: calls?.map(({ approval, tool, input }) => ({ approval, agent: "", tool, input })),
  until,
  stuck,
  message: (reason === "question" && !stuck) || calls || until ? message : WAITS[reason],
});

/** An event of any type that is not named here, or that is added later, shows nothing. */
export function hiddenEvent(wire: WireEvent): WireEvent {
  const event: Event = JSON.parse(wire.json);
  const { type, data } = shownOf(event);
  return { ...wire, type, json: JSON.stringify({ runId: wire.runId, seq: wire.seq, type, at: event.at, data }) };
}

function shownOf({ type, data }: NewEvent): NewEvent {
  switch (type) {
    case "run.created":
      return { type, data: { title: data.title } };
    case "run.waiting":
      return { type, data: hiddenWaiting(data) };
    case "call.decided":
      return { type, data: { approval: data.approval, tool: data.tool, approved: data.approved, reason: data.reason } };
    case "run.resumed":
      return { type, data: {} };
    case "run.finished":
      return { type, data: { status: data.status, error: data.error && hiddenError(data.error) } };
    default:
      return { type: "progress", data: {} };
  }
}
