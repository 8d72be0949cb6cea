import type { Answer, Edit, FollowUp, Plan, Policy, Question, Report, Verdict } from "@tutti/contract";
import { fieldErrors, formatFieldError, InputError } from "@tutti/contract";
import type { ToolSpec } from "@tutti/models";
import type { Copy } from "@tutti/workshop";
import { z } from "zod";
import type { Workbench } from "../host/workbench.ts";
import type { Excerpt, Ran, Result } from "../loop/journal.ts";
import { decodeArguments } from "./arguments.ts";
import type { FileView } from "./file-view.ts";
import { type FieldHints, type JsonSchema, offeredSchema } from "./schema.ts";

export type ToolContext = Pick<Workbench, "workplace" | "assignment" | "charter" | "journal"> & {
  files: FileView;
  copy: Copy;
  signal: AbortSignal;
  /** Awaited by a tool that is not safe to run twice. After it, a crash makes the call's outcome unknown. */
  beforeSideEffect(): Promise<void>;
};

export type Submission =
  | { kind: "answer"; answer: Answer }
  | { kind: "plan"; plan: Plan }
  | { kind: "follow_up"; followUp: FollowUp }
  | { kind: "question"; question: Question["question"] }
  | { kind: "wait" }
  | { kind: "report"; report: Report }
  | { kind: "verdict"; verdict: Verdict };

/** `data` comes from outside and is framed as such. A `remark` or `reason` is ours. */
type Shown = { target: string; within?: string; data?: string; excerpts?: Excerpt[] };
export type Output = Shown & {
  kind: "output";
  remark?: string;
  page?: Result["page"];
  /** All of the output, if `data` has only a part. It is stored, and shows the source of the first excerpt. */
  whole?: string;
  /** It comes from the agent's own history, and so is no look at anything. */
  isRecalled?: true;
  edits?: Edit[];
  ran?: Ran;
};
export type Refusal = Shown & { kind: "refusal"; reason: string; malformed?: true; absent?: true };
export type ToolOutput = Output | Refusal | { kind: "submission"; submission: Submission };

export const refusal = (target: string, reason: string): Refusal => ({ kind: "refusal", target, reason });

/** The call itself was at fault, and the model is to make it again. */
export const malformed = (target: string, reason: string): Refusal => ({ ...refusal(target, reason), malformed: true });

export type Tool = {
  spec: ToolSpec;
  /** The size of `spec` as it is sent. */
  bytes: number;
  /** Exactly what the call would be run with, if a person has to approve that first. */
  inputToApprove?(input: unknown): object | undefined;
  call(input: unknown, context: ToolContext): Promise<ToolOutput>;
};

/** What a run uses, and so what its agents are offered. */
export type Uses = { workspace: boolean; output: boolean; research: boolean };

/** A tool that depends on what `read` takes from a run. It is built once for each such value. */
export function perRun<Fields>(
  read: (policy: Policy, uses: Uses) => Fields,
  build: (fields: Fields) => Tool,
): (policy: Policy, uses: Uses) => Tool {
  const built = new Map<string, Tool>();
  return (policy, uses) => {
    const fields = read(policy, uses);
    const key = JSON.stringify(fields);
    const tool = built.get(key) ?? build(fields);
    built.set(key, tool);
    return tool;
  };
}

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
      return malformed("", `Call ${name} again with these mended:\n${faults}`);
    },
  };
}
