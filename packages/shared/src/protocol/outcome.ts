import type {
  Answer,
  Citation,
  Edit,
  FileChange,
  FollowUp,
  GatedCall,
  Plan,
  Report,
  UnbackedClaim,
  Verdict,
} from "@tutti/contract";
import type { Batch } from "./notes.ts";

/** Why an agent ended without handing anything in. */
export type StopReason =
  "loop" | "turns" | "cap" | "empty" | "malformed" | "context" | "timeout" | "model" | "crashed" | "too_large";

/** What the challenge has to tell the user of one submission's research. */
export type Research = {
  /** It is a scout's, or answers a request for sources. */
  wasAsked: boolean;
  /** Citations of URLs that failed. */
  failed: Citation[];
  /** Evidence of a conflict that an earlier report had, and this one lacks. */
  droppedConflicts: Citation[];
  /** URLs in its text that nobody fetched, but that are no cause for a challenge. */
  unfetched: string[];
  /** Why none of its searches worked. */
  searchFailure?: string;
};

/** A submission's evidence, split by whether the receipts back it. */
type Audited = {
  research?: Research;
  citations: Citation[];
  unbacked: UnbackedClaim[];
  /** Suspected prompt injection, or that the work has no receipts. */
  warnings?: string[];
  /** Packages whose reports were cut short for it, and which it did not read to the end. */
  seenInPart?: string[];
};

/** Of a batch's files, those that its worker was not shown in full. */
export type Coverage = { partly: readonly string[]; unread: readonly string[] };

export type SplitOutcome = {
  kind: "split";
  batches: Batch[];
  /** Files that are not text or were not uploaded, and so are in no batch. */
  unreadable: string[];
  /** Whether the package may write to more than the files that it goes through. */
  writesElsewhere: boolean;
};

export type ReportOutcome = {
  kind: "report";
  coverage?: Coverage;
  /** Its model's window, if its conversation had to be fitted to that. */
  window?: number;
  report: Omit<Report, "evidence" | "changes">;
  /** What a builder really changed. */
  edits?: Edit[];
  /** New files that its commands made outside its write set. */
  dropped?: string[];
} & Audited;
export type AnswerOutcome = {
  kind: "answer";
  answer: Omit<Answer, "citations">;
  usedTools: boolean;
  /** Every model that replied, if a fallback was among them. */
  models?: string[];
  /** The output limit cut it, the caps left room only for the gist of what was found, or it is prose with nothing behind it. */
  shortOf?: "output" | "budget" | "effort";
} & Audited;
export type VerdictOutcome = {
  kind: "verdict";
  verdict: Verdict;
  unbacked: UnbackedClaim[];
  filesRead: number;
  models?: string[];
  warnings?: string[];
};
export type StoppedOutcome = {
  kind: "stopped";
  reason: StopReason;
  detail: string;
  edits?: Edit[];
  coverage?: Coverage;
};

export const stopped = (reason: StopReason, detail: string): StoppedOutcome => ({ kind: "stopped", reason, detail });

export type MergeOutcome = {
  kind: "merge";
  edits: Edit[];
  files: FileChange[];
  /** Its name in the run store. */
  patch: string;
  /** For a model to read. */
  diff: string;
  conflicts: { path: string; between: string[]; sides: string }[];
  /** The edits that put the tests and their configuration back as they were. */
  originals: Edit[];
  /** Some of the project's paths, by which its folder can be known. */
  landmarks: string[];
};

export type CheckRun = {
  command: string;
  passed: boolean;
  seconds: number;
  output: string;
  /** There is no such command, no sandbox, or the setup failed. */
  cannotStart?: true;
};
export type ChecksOutcome = {
  kind: "checks";
  runs: CheckRun[];
  withOriginals: CheckRun[];
  /** When tests were only added. */
  withoutNewTests: CheckRun[];
  /** Guards of the sandbox that could not be had, and files that a check rewrote. */
  shortcomings: string[];
};

/** How an assignment ended. */
export type Outcome =
  | ReportOutcome
  | AnswerOutcome
  | VerdictOutcome
  | StoppedOutcome
  | MergeOutcome
  | ChecksOutcome
  | SplitOutcome
  | { kind: "plan"; plan: Plan }
  | { kind: "follow_ups"; followUps: FollowUp[] }
  | { kind: "question"; question: string }
  | { kind: "wait" }
  /** It goes on where it was once a person has decided on each call. */
  | { kind: "approvals"; calls: GatedCall[] }
  /** The provider's credit is spent, or the tenant's day is, `until` it turns. The agent can go on where it was. */
  | { kind: "paused"; message: string; until?: number };

/** What an agent's process sends to the run's mailbox. */
export type Mail = { runId: string; agent: string; assignment: number; outcome: Outcome };

export const mailOf = (
  { runId, agent, number }: { runId: string; agent: string; number: number },
  outcome: Outcome,
): Mail => ({ runId, agent, assignment: number, outcome });
