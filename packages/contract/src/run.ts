import { z } from "zod";
import { Citation } from "./evidence.ts";
import { Policy, Verification } from "./policy.ts";
import { Caps } from "./request.ts";
import { Check, Finding, Verdict } from "./submissions.ts";

export const RunStatus = z.enum(["queued", "running", "waiting", "completed", "partial", "failed", "cancelled"]);
export type RunStatus = z.infer<typeof RunStatus>;
export type FinalStatus = Exclude<RunStatus, "queued" | "running" | "waiting">;

export const isFinal = (status: RunStatus): status is FinalStatus =>
  status !== "queued" && status !== "running" && status !== "waiting";

/** `partial`, `blocked` and `failed` are the ways of being stuck: the package came back and was not accepted. */
export const PackageStatus = z.enum(["pending", "running", "accepted", "partial", "blocked", "failed", "cancelled"]);
export type PackageStatus = z.infer<typeof PackageStatus>;

export const Spend = z.object({
  modelCalls: z.int(),
  inputTokens: z.int(),
  outputTokens: z.int(),
  cachedTokens: z.int().describe("The part of inputTokens that came from the provider's cache."),
  usd: z.number().optional().describe("Absent when no model that was used has a known price."),
  forfeitedTokens: z
    .int()
    .optional()
    .describe("Reserved for calls whose real size is unknown (cut off, or no usage reported). Counts against the cap."),
  forfeitedUsd: z.number().optional(),
});
export type Spend = z.infer<typeof Spend>;

export const AgentUsage = Spend.extend({ agent: z.string(), model: z.string().optional() });
export type AgentUsage = z.infer<typeof AgentUsage>;

/** A tool call that waits for a person. It runs with exactly this input, or not at all. */
export const GatedCall = z.object({ approval: z.string(), agent: z.string(), tool: z.string(), input: z.unknown() });
export type GatedCall = z.infer<typeof GatedCall>;

export const Waiting = z.object({
  reason: z.enum(["question", "quota", "approval"]),
  approval: z.string().optional().describe("The id to approve or reject."),
  calls: z
    .array(GatedCall)
    .optional()
    .describe("The tool calls that are still to be decided. `approval` is the first's."),
  until: z.string().optional().describe("When it goes on by itself, as a daily cap lifts."),
  stuck: z.literal(true).optional().describe("The question is how to go on with work that keeps failing."),
  message: z.string().describe("The lead's question, or the provider's words. A message to the run ends the wait."),
});
export type Waiting = z.infer<typeof Waiting>;

export const RunError = z.object({ code: z.string(), message: z.string() });
export type RunError = z.infer<typeof RunError>;

export const CheckResult = Check.extend({
  before: z.boolean().optional().describe("Whether it passed on the untouched files."),
  required: z.boolean().describe("False for a check of the lead's that was failing before, and was not the task."),
  output: z.string().optional().describe("The end of a failing check's output."),
});
export type CheckResult = z.infer<typeof CheckResult>;

export const FileChange = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  from: z.string().optional(),
  added: z.int().optional(),
  removed: z.int().optional(),
  test: z.literal(true).optional().describe("It is an existing test, or configures the checks."),
});
export type FileChange = z.infer<typeof FileChange>;

export const RunResult = z.object({
  answer: z.string(),
  output: z.unknown().optional().describe("Valid against the request's `outputSchema`."),
  coverage: z
    .object({
      read: z.int(),
      partly: z.int(),
      unread: z.int(),
      partlyFiles: z.array(z.string()),
      unreadFiles: z.array(z.string()),
    })
    .optional()
    .describe("The files of `forEach` and `items` packages, by how much of each an agent was shown."),
  verdict: Verdict.shape.verdict.optional(),
  findings: z.array(Finding),
  citations: z.array(Citation),
  checks: z.array(CheckResult),
  changes: z.array(FileChange),
  gaps: z.array(z.string()),
  warnings: z.array(z.string()).describe("Suspected prompt injection, and work that has no receipts."),
  next: z.array(z.string()).describe("What the lead suggests doing next."),
  verification: z.object({ tier: Verification, checked: z.array(z.string()), notChecked: z.array(z.string()) }),
});
export type RunResult = z.infer<typeof RunResult>;

export const Run = z.object({
  id: z.string(),
  status: RunStatus,
  title: z.string().describe("The start of the task."),
  createdAt: z.string(),
  finishedAt: z.string().optional(),
  stack: z.string().optional().describe("The set of queues that works this run. Absent where routing is hidden."),
  from: z.string().optional().describe("The run that it continues."),
  shows: Policy.shape.shows,
  metadata: z.record(z.string(), z.string()).optional(),
  caps: Caps.partial({ usd: true }).describe("`usd` is absent when no model of the run has a known price."),
  packages: z.array(
    z.object({
      id: z.string(),
      role: z.string(),
      status: PackageStatus,
      dependsOn: z.array(z.string()),
      agent: z.string().optional(),
      byLead: z.boolean().optional(),
      byPeer: z.boolean().optional().describe("The operator's peer command did it, so its claims have no receipts."),
      parent: z
        .string()
        .optional()
        .describe("The child orchestrator that planned it, or the package that it is a batch of."),
      reason: z.string().optional().describe("A code for why it was not accepted, such as `loop` or `unbacked`."),
      detail: z.string().optional(),
    }),
  ),
  usage: Spend.extend({
    agents: z
      .int()
      .optional()
      .describe("Seats taken. The lead and its passes take none. Absent where routing is hidden."),
    byAgent: z.array(AgentUsage),
  }),
  waiting: Waiting.optional(),
  result: RunResult.optional(),
  error: RunError.optional(),
});
export type Run = z.infer<typeof Run>;

export const RunList = z.object({
  runs: z.array(Run),
  next: z.string().nullable().describe("Pass as `cursor` for the next page. Null on the last."),
});
export type RunList = z.infer<typeof RunList>;
