import type { Answer, FollowUp, Plan, Question, Report, Verdict } from "@tutti/contract";
import { fieldErrors, formatFieldError, InputError } from "@tutti/contract";
import type { ToolSpec } from "@tutti/models";
import { z } from "zod";
import type { Excerpt } from "../loop/journal.ts";
import { decodeArguments } from "./arguments.ts";
import type { FileView } from "./file-view.ts";
import { type FieldHints, type JsonSchema, offeredSchema } from "./schema.ts";

export type ToolContext = { files: FileView; signal: AbortSignal };

export type Submission =
  | { kind: "answer"; answer: Answer }
  | { kind: "plan"; plan: Plan }
  | { kind: "follow_up"; followUp: FollowUp }
  | { kind: "question"; question: Question["question"] }
  | { kind: "wait" }
  | { kind: "report"; report: Report }
  | { kind: "verdict"; verdict: Verdict };

export type ToolOutput =
  /** `data` comes from outside and is framed as such. `remark` is ours. */
  | { kind: "output"; target: string; data?: string; remark?: string; excerpts?: Excerpt[] }
  | { kind: "refusal"; target: string; reason: string; malformed?: true }
  | { kind: "submission"; submission: Submission };

export type Tool = {
  spec: ToolSpec;
  /** The size of `spec` as it is sent. */
  bytes: number;
  call(input: unknown, context: ToolContext): Promise<ToolOutput>;
};

export function defineTool<Input>(definition: {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** The fields that the model is offered. The others in `input` are still understood. */
  offers: FieldHints;
  run(input: Input, context: ToolContext): Promise<ToolOutput> | ToolOutput;
}): Tool {
  const { name, description, input, offers, run } = definition;
  const schema = z.toJSONSchema(input, { io: "input" }) as JsonSchema;
  const spec: ToolSpec = { type: "function", name, description, inputSchema: offeredSchema(schema, offers) };
  return {
    spec,
    bytes: Buffer.byteLength(JSON.stringify(spec)),
    async call(raw, context) {
      const parsed = input.safeParse(decodeArguments(raw, schema));
      let errors = parsed.success ? [] : fieldErrors(parsed.error.issues);
      try {
        if (parsed.success) return await run(parsed.data, context);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        errors = error.errors;
      }
      const faults = errors.map(formatFieldError).join("\n");
      return {
        kind: "refusal",
        target: "",
        malformed: true,
        reason: `Call ${name} again with these mended:\n${faults}`,
      };
    },
  };
}
