import { z } from "zod";
import { closedObject, filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const Statements = z.array(filledText(LIMITS.shortTextChars)).max(LIMITS.listItems);
export const Paths = z.array(filledText(LIMITS.pathChars)).max(LIMITS.listItems);
export const Command = filledText(LIMITS.commandChars).regex(/^[^\0]*$/, "must not hold a NUL character");
export const Commands = z.array(Command).max(LIMITS.checks);
export const PackageId = filledText(LIMITS.nameChars);

export const Assessment = closedObject({
  complexity: z.enum(["single-step", "multi-step", "open-ended"]).optional(),
  risk: z.enum(["low", "med", "high"]).optional(),
  evidenceNeed: z.enum(["current-context", "tool-retrieval", "multi-source"]).optional(),
  decomposability: z.enum(["independent", "sequential", "not-decomposable"]).optional(),
  dataSensitivity: z.enum(["public", "internal", "confidential", "unknown"]).optional(),
});
export type Assessment = z.infer<typeof Assessment>;

export const RiskClass = z.enum(["trivial", "low", "elevated", "elevated+cleanup"]);
export type RiskClass = z.infer<typeof RiskClass>;

export const WorkPackage = closedObject({
  id: PackageId,
  role: filledText(LIMITS.nameChars),
  objective: filledText(LIMITS.longTextChars),
  dependsOn: z.array(PackageId).max(LIMITS.planPackages).optional(),
  context: text(LIMITS.longTextChars).optional(),
  reads: Paths.optional(),
  writes: Paths.optional(),
  excludes: Paths.optional(),
  acceptance: Statements.optional(),
  tier: z.enum(["fast", "strong"]).optional(),
  /** Code splits the matching files, or these items, into batches, and each batch gets a fresh context. */
  forEach: filledText(LIMITS.pathChars).optional(),
  items: z
    .array(filledText(LIMITS.shortTextChars))
    .min(1)
    .max(LIMITS.snapshotFiles / 10)
    .optional(),
  /** The only roles that an orchestrator's packages may have. */
  allowedRoles: z.array(filledText(LIMITS.nameChars)).min(1).max(LIMITS.listItems).optional(),
  checkpoint: z.boolean().optional(),
  /** What the lead is to decide from its report. It makes the package a checkpoint. */
  decision: filledText(LIMITS.shortTextChars).optional(),
  byLead: z.boolean().optional(),
  group: text(LIMITS.nameChars).optional(),
  mergeOrder: z.int().optional(),
  review: z.enum(["per-unit", "integration"]).optional(),
});
export type WorkPackage = z.infer<typeof WorkPackage>;

export const Plan = closedObject({
  goal: filledText(LIMITS.longTextChars),
  deliverables: Statements.optional(),
  constraints: Statements.optional(),
  acceptance: Statements.optional(),
  unknowns: Statements.optional(),
  assessment: Assessment.optional(),
  /** An architect's technical plan, which every worker is given. */
  design: filledText(LIMITS.longTextChars).optional(),
  riskClass: RiskClass.optional(),
  /** No work starts until a person has answered these. */
  openQuestions: Statements.optional(),
  packages: z.array(WorkPackage).min(1).max(LIMITS.planPackages),
  checks: Commands.optional(),
  /** The task is to make `checks` pass, so they bind even though they failed before any change. */
  fixesChecks: z.boolean().optional(),
  changesTests: filledText(LIMITS.shortTextChars).optional(),
});
export type Plan = z.infer<typeof Plan>;

/** What counts as done: a plan without its packages. */
export type TaskContract = Omit<Plan, "packages">;

export const PlanFormat = z.enum(["text", "json", "yaml", "xml", "jsonl", "mermaid"]);
export type PlanFormat = z.infer<typeof PlanFormat>;
