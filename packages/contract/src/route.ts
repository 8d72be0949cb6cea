import { z } from "zod";
import { closedObject, filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Assessment } from "./plan.ts";
import { Verification } from "./policy.ts";

export const Routing = z.enum(["direct", "single", "sequential", "parallel", "recursive"]);
export type Routing = z.infer<typeof Routing>;

export const CostTier = z.enum(["low", "med", "high"]);

export const Specialist = closedObject({
  name: filledText(LIMITS.nameChars),
  scope: text(LIMITS.shortTextChars),
  costTier: CostTier.optional().describe("`med` if left out."),
  role: z.enum(["specialist", "generalist", "verifier"]).optional(),
  capabilities: z.array(text(LIMITS.nameChars)).max(100).optional(),
  trustScore: z.number().min(0).max(1).optional().describe("Only breaks ties."),
  modelFamily: filledText(LIMITS.nameChars).optional(),
  confidential: z.boolean().optional().describe("It may be given confidential work."),
});
export type Specialist = z.infer<typeof Specialist>;

export const RouteRequest = closedObject({
  request: filledText(LIMITS.longTextChars),
  ...Assessment.shape,
  changesCode: z.boolean().optional(),
  recursiveAllowed: z.boolean().optional(),
  specialists: z
    .array(Specialist)
    .max(20)
    .refine((pool) => new Set(pool.map(({ name }) => name)).size === pool.length, "may use each name once")
    .optional(),
});
export type RouteRequest = z.infer<typeof RouteRequest>;

export const Route = z.object({
  mode: z.enum(["fast", "deep"]),
  routing: Routing,
  subagents: z.array(z.string()).describe("The specialists to call, by name."),
  verification: Verification,
  verifier: z
    .object({
      name: z.string().optional().describe("Absent when the pool has none: start one with a fresh context."),
      independence: z.enum(["family", "persona"]),
    })
    .optional()
    .describe("Given from V2."),
  maxDepth: z.int(),
  maxFanout: z.int(),
  childCallLimit: z.int().describe("Counts the verifier."),
  hiddenRoutePlan: z.string().describe("For the controller's own context. Not for its caller."),
});
export type Route = z.infer<typeof Route>;
