import { randomInt, randomUUID } from "node:crypto";
import { type Model, ModelError, type ModelReply, type TokenUsage, type ToolSpec } from "./model.ts";

export type ProbeCheck = {
  name: "reply" | "tool calls" | "usage" | "context";
  status: "ok" | "warn" | "fail";
  detail: string;
};
/** `tokens` and `usd` are what the probe itself spent, as far as the provider said. */
export type Probe = { checks: ProbeCheck[]; tokens: number; usd?: number };
export type ProbeOptions = {
  signal: AbortSignal;
  /** The largest prompt to try. `Infinity` tries the whole of a known window. */
  contextTokens?: number;
};

type Finding = Omit<ProbeCheck, "name">;
type Answer = { reply: ModelReply; gaveCode: boolean; madeCall: boolean } | ModelError;

const PROBE_CONTEXT_TOKENS = 16_000;
/** Room for a reasoning model to think first. */
const MOST_OUTPUT = 2000;
/** For the instructions, the tool and the chat template. */
const OVERHEAD_TOKENS = 700;
/** Each is one token in the usual tokenizers, with its space. */
const FILLER = "the old man saw one red fox run far off and two men sat out all day".split(" ");

const TOOL: ToolSpec = {
  type: "function",
  name: "give_code",
  description: "Hands in the code.",
  inputSchema: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
};

/** Finds out, in two calls, whether a model makes tool calls, reports usage and takes the context that it claims. */
export async function probeModel(model: Model, options: ProbeOptions): Promise<Probe> {
  const { signal, contextTokens = PROBE_CONTEXT_TOKENS } = options;
  const small = await askForCode(model, 0, signal);
  if (small instanceof ModelError)
    return { checks: [{ name: "reply", status: "fail", detail: small.message }], tokens: 0 };

  const room = model.contextWindow ? model.contextWindow - outputOf(model) : Infinity;
  const bounded = Math.min(contextTokens, room);
  const tried = Number.isFinite(bounded) ? bounded : PROBE_CONTEXT_TOKENS;
  const large = await askForCode(model, Math.max(0, tried - OVERHEAD_TOKENS), signal);

  const usages = [small.reply.usage, large instanceof ModelError ? large.usage : large.reply.usage].filter(
    (usage) => usage !== undefined,
  );
  const sum = (of: (usage: TokenUsage) => number): number => usages.reduce((total, usage) => total + of(usage), 0);
  return {
    checks: [
      { name: "tool calls", ...ofToolCalls(small) },
      { name: "usage", ...ofUsage(small.reply.usage) },
      { name: "context", ...ofContext(model, tried, large, small.gaveCode) },
    ],
    tokens: sum(({ input, output }) => input + output),
    usd: model.price && sum(model.price.usd),
  };
}

const outputOf = ({ maxOutputTokens }: Model): number => Math.min(maxOutputTokens, MOST_OUTPUT);

/** The code comes first, since the start is what a server cuts. */
async function askForCode(model: Model, fillerTokens: number, signal: AbortSignal): Promise<Answer> {
  const code = `${randomInt(100_000, 1_000_000)}`;
  const filler = Array.from({ length: fillerTokens }, () => FILLER[randomInt(FILLER.length)]).join(" ");
  const text = `The code is ${code}.\n\n${filler}\n\nCall ${TOOL.name} with the code from the start of this message.`;
  try {
    const reply = await model.call(
      {
        caller: { runId: randomUUID(), agent: "probe", turn: 1 },
        messages: [{ role: "user", content: [{ type: "text", text }] }],
        tools: [TOOL],
        maxOutputTokens: outputOf(model),
      },
      { signal },
    );
    const madeCall = reply.content.some(
      (part) => part.type === "tool-call" && part.toolName === TOOL.name && JSON.stringify(part.input).includes(code),
    );
    return { reply, madeCall, gaveCode: JSON.stringify(reply.content).includes(code) };
  } catch (error) {
    if (error instanceof ModelError) return error;
    throw error;
  }
}

function ofToolCalls({ reply, madeCall }: Exclude<Answer, ModelError>): Finding {
  if (madeCall) return { status: "ok", detail: "It made the call that it was asked for." };
  if (reply.content.some(({ type }) => type === "tool-call"))
    return { status: "fail", detail: "It made a call, but not with the tool and the argument that it was given." };
  if (reply.finish === "length")
    return { status: "warn", detail: "It reached the probe's output limit before any call." };
  const advice = "Choose a model that is trained for tools, and turn tool calls on in its server";
  const how = "--jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM";
  return { status: "fail", detail: `It wrote text and made no call. ${advice} (${how}).` };
}

function ofUsage(usage: TokenUsage | undefined): Finding {
  if (usage?.output) return { status: "ok", detail: `It counted ${usage.input} tokens in and ${usage.output} out.` };
  const effect = usage
    ? "Caps will miss what it writes"
    : "Each call will be charged its whole reservation, and a cut prompt cannot be noticed";
  return { status: "warn", detail: `It reports no ${usage ? "output" : "usage"}. ${effect}.` };
}

function ofContext({ contextWindow }: Model, tried: number, answer: Answer, canGiveCode: boolean): Finding {
  const claim = contextWindow ? `of the ${contextWindow} that it claims` : "and its window is not known";
  const scope = `About ${tried} tokens were tried, ${claim}.`;
  if (answer instanceof ModelError) {
    if (answer.kind !== "context") return { status: "warn", detail: `${scope} The call failed: ${answer.message}` };
    if (answer.usage) return { status: "fail", detail: `${scope} ${answer.message}` };
    const advice = `Set its contextWindow in modelLimits${answer.contextWindow ? ` to ${answer.contextWindow}` : ""}.`;
    return { status: contextWindow ? "fail" : "warn", detail: `${scope} It refused them. ${advice} ${answer.message}` };
  }
  if (answer.gaveCode) return { status: "ok", detail: `${scope} It recalled their start.` };
  const counted = answer.reply.usage?.input ?? 0;
  if (counted >= 0.8 * (tried - OVERHEAD_TOKENS))
    return { status: "warn", detail: `${scope} It counted ${counted}, but did not recall their start.` };
  const doubt = "It did not recall their start, so its server may cut prompts: raise the server's context length.";
  return { status: canGiveCode ? "fail" : "warn", detail: `${scope} ${doubt}` };
}
