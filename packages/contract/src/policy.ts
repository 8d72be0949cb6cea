import { z } from "zod";
import { closedObject, count, filledText } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const Verification = z.enum(["V0", "V1", "V2", "V3"]);
export type Verification = z.infer<typeof Verification>;

/** What a reviewer looks for. */
export const Lens = z.enum([
  "verifier",
  "skeptic",
  "spec",
  "code",
  "reflector",
  "correctness",
  "security",
  "performance",
]);
export type Lens = z.infer<typeof Lens>;

const Stages = z
  .array(z.array(z.string().toLowerCase().pipe(Lens).describe(Lens.options.join(", "))).min(1))
  .min(1)
  .refine((stages) => new Set(stages.flat()).size === stages.flat().length, "may name each reviewer once")
  .describe("Stages in order. The reviewers of one stage work side by side, and all must pass.");

/** The rules read these fields, and never a preset's name. */
export const Policy = closedObject({
  verification: Verification.optional().describe("Pins the tier. Without it the router picks."),
  planner: z
    .enum(["lead", "routed", "architect"])
    .describe("`routed` holds the lead to the router's route. `architect`: an architect, a skeptic, then a planner."),
  memory: z.boolean().describe("Load the project's memory before planning, and into briefs."),
  approvePlan: z.boolean().describe("Each plan waits for a person's approval."),
  schedule: z.enum(["ready", "groups"]).describe("`groups`: no package starts until the group before its own is in."),
  brief: z.enum(["prose", "packet"]).describe("`packet` gives every field of a dispatch, even an empty one."),
  overflow: z
    .boolean()
    .describe("Packages past the seats are not refused, but go to the operator's peer command, or else are passes."),
  followUps: count.max(10).describe("Follow-ups for each package."),
  repairs: count.max(10).describe("Repairs after a failed check or review."),
  whenStuck: z.enum(["take-over", "ask", "report"]).describe("What follows when a package's follow-ups have failed."),
  barrenRounds: count.max(10).describe("Stop after this many rounds in a row that add no evidence. 0: never."),
  reviewFor: z
    .array(z.enum(["unchecked-change", "change", "elevated-change", "two-workers"]))
    .describe("What makes the tier at least V2."),
  reviewV2: Stages,
  reviewV3: Stages,
  unitReviews: z
    .boolean()
    .describe("Independent units may be reviewed each on its own, and a plan may ask for a cleanup."),
  shows: z
    .enum(["summary", "items", "dispatch", "answer", "plan"])
    .describe("The closing report. `answer` hides all routing."),
});
export type Policy = z.infer<typeof Policy>;

export const allowsTakeover = ({ whenStuck }: Policy): boolean => whenStuck !== "report";

export const BUILT_IN_PRESETS = ["adaptive", "phased", "gated", "recursive", "campaign"] as const;

export const PresetName = filledText(LIMITS.nameChars).describe(
  `${BUILT_IN_PRESETS.join(", ")}, or one of the operator's.`,
);

export const PolicyOverrides = closedObject({ preset: PresetName.optional(), ...Policy.partial().shape });
export type PolicyOverrides = z.infer<typeof PolicyOverrides>;
