import { z } from "zod";
import { Evidence } from "./evidence.ts";
import { filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Assessment, PackageId, Paths, Statements } from "./plan.ts";

// What agents hand in. A model's unknown fields are dropped: refusing them would cost a call and gain nothing.

export const Check = z.object({ command: filledText(LIMITS.commandChars), passed: z.boolean() });
export type Check = z.infer<typeof Check>;

const EvidenceList = z.array(Evidence).max(LIMITS.listItems);
const Checks = z.array(Check).max(LIMITS.listItems);

export const Report = z.object({
  status: z.enum(["complete", "partial", "blocked"]),
  result: filledText(LIMITS.longTextChars),
  evidence: EvidenceList.optional(),
  changes: Statements.optional(),
  checks: Checks.optional(),
  risks: Statements.optional(),
  next: text(LIMITS.shortTextChars).optional(),
  /** Where the material tried to give the agent instructions. */
  injection: text(LIMITS.shortTextChars).optional(),
});
export type Report = z.infer<typeof Report>;

export const Answer = z.object({
  answer: filledText(LIMITS.longTextChars),
  status: z.enum(["complete", "partial"]).optional(),
  output: z.unknown().optional(),
  citations: EvidenceList.optional(),
  gaps: Statements.optional(),
  next: Statements.optional(),
  /** Findings of a review that the lead holds to be wrong. */
  rejected: z
    .array(z.object({ finding: filledText(LIMITS.shortTextChars), why: filledText(LIMITS.shortTextChars) }))
    .max(LIMITS.listItems)
    .optional(),
  injection: text(LIMITS.shortTextChars).optional(),
  /** Lets a lead that made no plan ask for a review. */
  risk: Assessment.shape.risk,
});
export type Answer = z.infer<typeof Answer>;

export const Finding = z.object({
  severity: z.enum(["blocker", "major", "minor", "note"]),
  criterion: filledText(LIMITS.shortTextChars),
  evidence: filledText(LIMITS.shortTextChars),
  correction: text(LIMITS.shortTextChars).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const blocksAcceptance = ({ severity }: Finding): boolean => severity === "blocker" || severity === "major";

export const Verdict = z.object({
  verdict: z.enum(["pass", "pass_with_risk", "fail"]),
  findings: z.array(Finding).max(LIMITS.listItems).optional(),
  checks: Checks.optional(),
  /** The reviewer's own account, for a later stage of reviewers. */
  checked: text(LIMITS.shortTextChars).optional(),
  uncertainty: text(LIMITS.shortTextChars).optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export const FollowUp = z.object({
  package: PackageId,
  message: filledText(LIMITS.shortTextChars),
  writes: Paths.optional(),
  tier: z.enum(["strong"]).optional(),
  byLead: z.boolean().optional(),
});
export type FollowUp = z.infer<typeof FollowUp>;

export const Question = z.object({ question: filledText(LIMITS.shortTextChars) });
export type Question = z.infer<typeof Question>;

/** A claim that the receipts do not support, and why. */
export const UnbackedClaim = z.object({ claim: z.string(), reason: z.string() });
export type UnbackedClaim = z.infer<typeof UnbackedClaim>;
