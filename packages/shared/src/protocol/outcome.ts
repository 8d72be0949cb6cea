import type { Answer, Citation, FollowUp, Plan, Report, UnbackedClaim, Verdict } from "@tutti/contract";

/** Why an agent ended without handing anything in. */
export type StopReason = "loop" | "turns" | "cap" | "empty" | "malformed" | "context" | "timeout" | "model" | "crashed";

/** A submission's evidence, split by whether the receipts back it. */
type Audited = { citations: Citation[]; unbacked: UnbackedClaim[] };

export type ReportOutcome = { kind: "report"; report: Omit<Report, "evidence"> } & Audited;
export type AnswerOutcome = {
  kind: "answer";
  answer: Omit<Answer, "citations">;
  usedTools: boolean;
  /** The output limit cut it. */
  cut?: true;
} & Audited;
export type VerdictOutcome = { kind: "verdict"; verdict: Verdict; unbacked: UnbackedClaim[]; filesRead: number };
export type StoppedOutcome = { kind: "stopped"; reason: StopReason; detail: string };

/** How an assignment ended. */
export type Outcome =
  | ReportOutcome
  | AnswerOutcome
  | VerdictOutcome
  | StoppedOutcome
  | { kind: "plan"; plan: Plan }
  | { kind: "follow_ups"; followUps: FollowUp[] }
  | { kind: "question"; question: string }
  | { kind: "wait" }
  /** The provider is out of credit. The agent can go on where it was. */
  | { kind: "paused"; message: string };

/** What an agent's process sends to the run's mailbox. */
export type Mail = { runId: string; agent: string; assignment: number; outcome: Outcome };
