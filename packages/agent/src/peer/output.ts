import { z } from "zod";

/** `input` includes what was `cached`. */
export type PeerUsage = { input: number; output: number; cached: number; usd?: number };
/** What a peer printed: its last message, what it spent, and the failure that it reported. */
export type PeerOutput = { text: string; usage?: PeerUsage; error?: string };

/** The ledger adds these up, so a figure that is negative or absurd makes the whole usage unknown. */
const tokens = z.int().min(0).max(1e12);
const dollars = z.number().min(0).max(1e6);
const orUnknown = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const ClaudeResult = z.object({
  type: z.literal("result"),
  subtype: z.string().optional(),
  is_error: z.boolean().optional(),
  result: z.string().default(""),
  total_cost_usd: orUnknown(dollars),
  /** Unlike `usage`, this has every model that it called. */
  modelUsage: orUnknown(
    z.record(
      z.string(),
      z.object({
        inputTokens: tokens,
        outputTokens: tokens,
        cacheReadInputTokens: tokens,
        cacheCreationInputTokens: tokens,
      }),
    ),
  ),
});

const CodexEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("thread.started") }),
  z.object({
    type: z.literal("item.completed"),
    item: z.object({ type: z.literal("agent_message"), text: z.string() }),
  }),
  z.object({
    type: z.literal("turn.completed"),
    usage: orUnknown(z.object({ input_tokens: tokens, output_tokens: tokens, cached_input_tokens: tokens.default(0) })),
  }),
  z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) }),
]);

const OpencodeEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("step_start") }),
  z.object({ type: z.literal("text"), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal("step_finish"),
    part: z.object({
      cost: orUnknown(dollars),
      tokens: orUnknown(
        z.object({
          input: tokens,
          output: tokens,
          reasoning: tokens.default(0),
          cache: z.object({ read: tokens, write: tokens }),
        }),
      ),
    }),
  }),
  z.object({
    type: z.literal("error"),
    error: z.object({ name: z.string(), data: z.object({ message: z.string().optional() }).optional() }),
  }),
]);

/** Reads the JSON of Claude Code, Codex or opencode. Anything else is the report itself, with no usage. */
export function readPeerOutput(stdout: string): PeerOutput {
  const events = stdout.split("\n").flatMap(jsonIn);
  return fromClaude(events) ?? fromCodex(events) ?? fromOpencode(events) ?? { text: stdout };
}

/** With `--verbose`, Claude Code prints its events as one list. */
function jsonIn(line: string): unknown[] {
  if (!/^\s*\[?\{"/.test(line)) return [];
  try {
    return [JSON.parse(line)].flat();
  } catch {
    return [];
  }
}

const fitting = <Event>(schema: z.ZodType<Event>, events: unknown[]): Event[] =>
  events.flatMap((event) => schema.safeParse(event).data ?? []);

const sum = <Item>(items: Item[], figure: (item: Item) => number | undefined): number =>
  items.reduce((total, item) => total + (figure(item) ?? 0), 0);

function fromClaude(events: unknown[]): PeerOutput | undefined {
  const last = fitting(ClaudeResult, events).at(-1);
  if (!last) return undefined;
  const { result, modelUsage } = last;
  const models = Object.values(modelUsage ?? {});
  const cached = sum(models, (model) => model.cacheReadInputTokens);
  return {
    text: result,
    error: last.is_error ? result || last.subtype || "it gave no reason" : undefined,
    usage: modelUsage && {
      input: cached + sum(models, (model) => model.inputTokens + model.cacheCreationInputTokens),
      output: sum(models, (model) => model.outputTokens),
      cached,
      usd: last.total_cost_usd,
    },
  };
}

function fromCodex(events: unknown[]): PeerOutput | undefined {
  const own = fitting(CodexEvent, events);
  if (own.length === 0) return undefined;
  const usage = own.findLast((event) => event.type === "turn.completed")?.usage;
  return {
    text: own.findLast((event) => event.type === "item.completed")?.item.text ?? "",
    error: own.findLast((event) => event.type === "turn.failed")?.error.message,
    usage: usage && { input: usage.input_tokens, output: usage.output_tokens, cached: usage.cached_input_tokens },
  };
}

function fromOpencode(events: unknown[]): PeerOutput | undefined {
  const own = fitting(OpencodeEvent, events);
  if (own.length === 0) return undefined;
  const steps = own.flatMap((event) => (event.type === "step_finish" ? event.part : []));
  const cached = sum(steps, ({ tokens }) => tokens?.cache.read);
  const usage = {
    input: cached + sum(steps, ({ tokens }) => tokens && tokens.input + tokens.cache.write),
    output: sum(steps, ({ tokens }) => tokens && tokens.output + tokens.reasoning),
    cached,
    usd: steps.every(({ cost }) => cost !== undefined) ? sum(steps, ({ cost }) => cost) : undefined,
  };
  const error = own.findLast((event) => event.type === "error")?.error;
  return {
    text: own.findLast((event) => event.type === "text")?.part.text ?? "",
    error: error && (error.data?.message ?? error.name),
    usage: steps.length > 0 && steps.every(({ tokens }) => tokens) ? usage : undefined,
  };
}
