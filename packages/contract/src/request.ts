import { z } from "zod";
import { closedObject, count, filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Command, Commands, Paths, Plan, Statements } from "./plan.ts";

export const Preset = z.enum(["adaptive"]);
export type Preset = z.infer<typeof Preset>;

export const Verification = z.enum(["V0", "V1", "V2", "V3"]);
export type Verification = z.infer<typeof Verification>;

export const PolicyOverrides = closedObject({
  preset: Preset.optional(),
  verification: Verification.optional().describe("Pins the tier. Without it the router picks."),
  followUps: count.max(10).optional().describe("Follow-ups for each package."),
  repairs: count.max(10).optional().describe("Repairs after a failed check or review."),
});
export type PolicyOverrides = z.infer<typeof PolicyOverrides>;

export const Caps = closedObject({
  agents: count.describe("Seats for workers and the reviewer."),
  concurrency: count.describe("Packages at once."),
  depth: count,
  fanout: count.describe("Workers in one plan."),
  modelCalls: count,
  tokens: count,
  usd: z.number().min(0),
  seconds: z.number().min(0),
  turns: count.describe("Model calls of each agent."),
});
export type Caps = z.infer<typeof Caps>;

export const SomeCaps = closedObject(Caps.partial().shape);
export type SomeCaps = z.infer<typeof SomeCaps>;

export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/, "must be a SHA-256 hash in lower-case hex");

export const RunRequest = closedObject({
  task: filledText(LIMITS.taskChars),
  workspace: z
    .union(
      [
        closedObject({ files: z.record(z.string(), z.string()) }),
        closedObject({
          snapshot: Sha256,
          leftOut: Paths.optional().describe("Files that the snapshot lacks, for the result to name."),
        }),
        closedObject({ git: filledText(LIMITS.pathChars), ref: filledText(LIMITS.pathChars).optional() }),
      ],
      'must be { "files": { PATH: TEXT } }, { "snapshot": ID } or { "git": URL }',
    )
    .optional(),
  setup: Command.optional().describe("Installs dependencies, with network, before the first command."),
  checks: Commands.optional().describe("Commands that must exit 0 on the merged result."),
  protect: Paths.optional().describe("Paths that no agent may change."),
  changesTests: filledText(LIMITS.shortTextChars).optional().describe("Why the task needs existing tests edited."),
  acceptance: Statements.optional(),
  model: filledText(LIMITS.pathChars).optional().describe("One of the models that the operator set up."),
  plan: z
    .union([Plan, filledText(LIMITS.requestBytes)], "must be a plan, or its text in JSON or YAML")
    .optional()
    .describe("Skips planning."),
  policy: z
    .union([z.string().pipe(Preset), PolicyOverrides], "must be a preset's name or an object of policy fields")
    .optional(),
  caps: SomeCaps.optional(),
  metadata: z
    .record(z.string().max(LIMITS.nameChars), text(LIMITS.shortTextChars))
    .refine((entries) => Object.keys(entries).length <= 100, "may have 100 entries at most")
    .optional(),
});
export type RunRequest = z.infer<typeof RunRequest>;

export const MessageRequest = closedObject({ text: filledText(LIMITS.longTextChars) });
export type MessageRequest = z.infer<typeof MessageRequest>;
