import { z } from "zod";
import { Citation } from "./evidence.ts";
import { Answer, Report, Verdict } from "./submissions.ts";

const StepNumber = z.int().describe("Its place in the agent's record. It never changes.");

/** Where an agent was shown what a claim rests on. */
export const Receipt = z.object({
  agent: z.string().describe("A teammate, if the one that made the claim did not look for itself."),
  step: StepNumber,
  tool: z.string().optional().describe("Absent when the source was in what the agent was told."),
  target: z.string(),
  lines: z
    .array(z.object({ number: z.int().optional(), text: z.string(), cited: z.boolean() }))
    .describe("A few lines of what was shown, around those that are cited."),
});
export type Receipt = z.infer<typeof Receipt>;

export const Claim = Citation.partial({ source: true }).extend({
  backing: z
    .enum([...Citation.shape.backing.options, "command ran", "unbacked"])
    .describe("`quote not found`, `not fetched` and `unbacked` failed the challenge."),
  reason: z.string().optional().describe("Why it is unbacked."),
  receipt: Receipt.optional().describe("A backed claim lacks one if no single step shows its source."),
});
export type Claim = z.infer<typeof Claim>;

export const ClaimList = z.object({ claims: z.array(Claim) });
export type ClaimList = z.infer<typeof ClaimList>;

export const Step = z.object({
  step: StepNumber,
  kind: z
    .enum(["told", "notice", "reply", "call"])
    .describe("The first `told` is its brief. A `notice` is a reminder from the agent loop."),
  text: z.string().describe("What it was told, what it said, or the call's output."),
  cut: z.literal(true).optional().describe("`text` or `input` is only the start. Ask for this step to get all."),
  call: z
    .object({
      tool: z.string(),
      target: z.string(),
      input: z.string().describe("As JSON."),
      outcome: z.enum(["ok", "failed", "recalled", "absent", "refused", "malformed", "submitted"]),
      remark: z.string().optional(),
    })
    .optional(),
});
export type Step = z.infer<typeof Step>;

/** A report, an answer or a verdict, as it stood after its challenge. */
export const HandIn = z.object({
  report: Report.omit({ evidence: true, changes: true }).optional(),
  answer: Answer.omit({ citations: true }).optional(),
  verdict: Verdict.optional(),
  claims: z.array(Claim),
});
export type HandIn = z.infer<typeof HandIn>;

export const AgentRecord = z.object({
  agent: z.string(),
  steps: z.array(Step),
  handIns: z.array(HandIn).describe("Oldest first. There are several if it was challenged or asked again."),
});
export type AgentRecord = z.infer<typeof AgentRecord>;
