import { z } from "zod";
import { closedObject, count, filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Assessment, Command, Commands, Paths, Plan, Statements } from "./plan.ts";
import { PolicyOverrides, PresetName } from "./policy.ts";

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

export const WEBHOOK_EVENTS = ["run.waiting", "run.finished"] as const;

export const Webhook = closedObject({
  url: z
    .url({ protocol: /^https?$/, error: "must be an http:// or https:// URL" })
    .max(LIMITS.pathChars)
    .refine((url) => !URL.canParse(url) || !(new URL(url).username || new URL(url).password), "may not hold a login"),
  secret: z
    .string()
    .regex(
      /^whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/,
      "must be a secret of this webhook's own: whsec_, then the output of `openssl rand -base64 32`",
    )
    .describe("Signs each delivery. It is never given back."),
  events: z.array(z.enum(WEBHOOK_EVENTS)).min(1).optional().describe("Both, unless given."),
});
export type Webhook = z.infer<typeof Webhook>;

export const RunRequest = closedObject({
  task: filledText(LIMITS.taskChars).optional().describe("Required, except with `from`."),
  from: filledText(LIMITS.nameChars)
    .optional()
    .describe(
      "A finished run to continue, on its files and with its accepted work. With no new task, what it left undone starts again.",
    ),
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
  asOf: z.iso.date().optional().describe("Research uses nothing that was published after this day."),
  authorize: z
    .array(filledText(LIMITS.nameChars))
    .max(LIMITS.listItems)
    .optional()
    .describe("MCP tools that may run without a person's approval, though they are not read-only."),
  model: filledText(LIMITS.pathChars).optional().describe("One of the models that the operator set up."),
  plan: z
    .union([Plan, filledText(LIMITS.requestBytes)], "must be a plan, or its text in JSON, YAML, JSONL or XML")
    .optional()
    .describe("Skips planning."),
  policy: z.union([PresetName, PolicyOverrides], "must be a preset's name or an object of policy fields").optional(),
  dataSensitivity: Assessment.shape.dataSensitivity.describe(
    "`confidential` keeps the run to the models that the operator marked for it.",
  ),
  caps: SomeCaps.optional(),
  outputSchema: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("A JSON Schema. The run is `completed` only with an `output` that is valid against it."),
  metadata: z
    .record(z.string().max(LIMITS.nameChars), text(LIMITS.shortTextChars))
    .refine((entries) => Object.keys(entries).length <= 100, "may have 100 entries at most")
    .optional(),
  webhook: Webhook.optional().describe("Is told when the run waits for a person, and when it ends."),
}).refine(({ task, from }) => task !== undefined || from !== undefined, {
  path: ["task"],
  message: "is required (string)",
  when: ({ value }) => typeof value === "object" && value !== null,
});
export type RunRequest = z.infer<typeof RunRequest>;

export const MessageRequest = closedObject({ text: filledText(LIMITS.longTextChars) });
export type MessageRequest = z.infer<typeof MessageRequest>;

export const ApprovalRequest = closedObject({
  approved: z.boolean(),
  reason: filledText(LIMITS.longTextChars).optional(),
});
export type ApprovalRequest = z.infer<typeof ApprovalRequest>;
