import { z } from "zod";
import type { Lens, Verification } from "./policy.ts";
import type { FinalStatus, RunError, Waiting } from "./run.ts";
import type { Finding, Report, UnbackedClaim, Verdict } from "./submissions.ts";

/** Events about an agent name its package too, when it has one. */
type ByAgent = { agent: string; package?: string };

/** `package` is given for the review of a unit. */
type Reviewing = { lens: Lens; of: "answer" | "design" | "unit"; package?: string };

export type EventData = {
  "run.created": { title: string };
  "run.waiting": Waiting;
  "run.resumed": Record<string, never>;
  "call.decided": { approval: string; tool: string; approved: boolean; reason?: string };
  "run.message": { text: string };
  /** A cap is nearly spent: work stops and the lead answers with what there is. */
  "run.closing": { reason: string };
  "run.finished": { status: FinalStatus; error?: RunError };
  "plan.accepted": {
    goal: string;
    tier: Verification;
    packages: { id: string; role: string; dependsOn: string[] }[];
    parent?: string;
  };
  /** An architect or planner handed a plan in, or one waits for approval. */
  "plan.proposed": { by: string; packages: number };
  /** `notes` is empty for "memory hints: none". */
  "memory.loaded": ByAgent & { index?: string; notes: string[] };
  "plan.rejected": { reasons: string[] };
  "package.started": { package: string; role: string; agent: string; model: string; byLead: boolean; parent?: string };
  "package.split": { package: string; items: number; batches: number; workers: number };
  /** It is past the seats, and goes to the peer command or is done as a pass. */
  "package.overflowed": { package: string; to: "peer" | "pass" };
  /** No live process serves its role. The conductor does a package that only reads; any other waits. */
  "role.missing": ByAgent & { role: string; doneByConductor: boolean };
  "injection.suspected": ByAgent & { source: string };
  /** Stands in for an event whose routing is hidden, so that `seq` has no holes. */
  progress: Record<string, never>;
  "package.reported": { package: string; status: Report["status"]; summary: string };
  "package.challenged": { package: string; claims: UnbackedClaim[] };
  "package.followed_up": { package: string; message: string };
  "package.escalated": { package: string; model: string };
  "package.stuck": { package: string; reason: string; detail: string };
  "package.accepted": { package: string };
  "package.cancelled": { package: string; reason: string };
  /** Any other move of the lead's that the rules did not allow. */
  "lead.refused": { reasons: string[] };
  /** `originals`: on the merged tree, with the tests and their configuration as they were. */
  "check.finished": { command: string; tree: "untouched" | "merged" | "originals"; passed: boolean; seconds: number };
  "changes.merged": { packages: string[]; files: number };
  "changes.conflicted": { conflicts: { path: string; between: string[] }[] };
  "answer.drafted": { citations: number };
  "answer.challenged": { claims: UnbackedClaim[] };
  "review.started": { agent: string; model: string; tier: Verification } & Reviewing;
  "verdict.challenged": { claims: UnbackedClaim[] };
  "verdict.returned": { agent: string; verdict: Verdict["verdict"]; findings: Finding[] } & Reviewing;
  "repair.started": { repair: number };
  /** For work that is neither a package nor a review: the lead's, a planner's, and merging and checks. */
  "agent.started": { agent: string; role: string };
  "agent.finished": { agent: string };
  /** Another process took the agent over from one that died or froze. */
  "agent.recovered": ByAgent;
  "model.finished": ByAgent & {
    turn: number;
    model: string;
    ms: number;
    inputTokens: number;
    outputTokens: number;
    cachedTokens?: number;
    usd?: number;
  };
  "model.retrying": ByAgent & { model: string; reason: string; message: string; waitMs: number };
  /** The call went to a fallback model. */
  "model.switched": ByAgent & { from: string; to: string; reason: string };
  /** Old parts of the conversation were hidden, so that it fits the model's window. */
  "context.compacted": ByAgent & { turn: number; tokensBefore: number; tokensAfter: number };
  "tool.finished": ByAgent & { tool: string; target: string; ok: boolean };
};
export type EventType = keyof EventData;

/** An event before the store gives it a place in the run's log. */
export type NewEvent = { [Type in EventType]: { type: Type; data: EventData[Type] } }[EventType];
export type Event = NewEvent & { runId: string; seq: number; at: string };

/** Live text. It has no `seq` and is not stored. `withdrawn` takes back the text of a call that failed. */
export type Delta = {
  runId: string;
  type: "delta";
  at: string;
  data: ByAgent & { turn: number; text: string; withdrawn?: true };
};

/** What `GET /v1/events` carries. */
export const LIFECYCLE_EVENTS: readonly EventType[] = ["run.created", "run.waiting", "run.resumed", "run.finished"];

export const EventPage = z.object({
  events: z.array(
    z.object({ runId: z.string(), seq: z.int(), type: z.string(), at: z.string(), data: z.looseObject({}) }),
  ),
  next: z.int().describe("Pass as `after` to go on."),
});
export type EventPage = { events: Event[]; next: number };

/** A browser offers the subprotocols `tutti` and this prefix followed by the token in base64url. */
export const SOCKET_PROTOCOL = "tutti";
export const SOCKET_TOKEN_PREFIX = "tutti.token.";
