import { type Model, ModelError, type ModelReply, type TokenUsage } from "@tutti/models";
import type { Bill } from "@tutti/shared";
import type { Workbench } from "../host/workbench.ts";
import { LiveText } from "../loop/live-text.ts";
import { type Budget, workingLimit } from "./budget.ts";
import { type Failed, OUTPUT_FLOOR, type Replied, type Request } from "./call.ts";

/** Makes the one call that a permit allows, and settles the permit however it ends. */
export async function attempt(
  bench: Workbench,
  model: Model,
  request: Request,
  { output, spent, settle }: Budget,
): Promise<Replied | Failed> {
  const { session } = bench;
  const { caller, messages, tools, input } = request;
  const live = new LiveText(bench, caller.turn);
  const startedAt = Date.now();
  const pay = (usage: TokenUsage, uncertain: boolean): Bill => {
    const usd = model.price?.usd(usage);
    const bill = { input: usage.input, output: usage.output, cached: usage.cacheRead, usd, uncertain };
    settle(bill);
    const data = {
      ...session.identity,
      turn: caller.turn,
      model: model.name,
      ms: Date.now() - startedAt,
      inputTokens: usage.input,
      outputTokens: usage.output,
      cachedTokens: usage.cacheRead || undefined,
      usd,
    };
    session.emit({ type: "model.finished", data });
    return bill;
  };

  let reply: ModelReply;
  try {
    const options = { signal: session.signal, onText: live.add };
    reply = await model.call({ caller, messages, tools, maxOutputTokens: output }, options);
  } catch (error) {
    live.withdraw();
    if (!(error instanceof ModelError) || session.signal.aborted) {
      settle({ uncertain: true });
      throw error;
    }
    const step = { kind: "model_failed", model: model.name, reason: error.kind, ms: Date.now() - startedAt } as const;
    bench.workplace.backbone.telemetry.step(bench.assignment, step);
    if (error.usage) pay(error.usage, false);
    else settle({ uncertain: error.billable, free: error.kind === "rate_limit" || error.kind === "quota" });
    return { kind: "failed", model: model.name, error };
  }
  live.flush();

  const replyBytes = reply.usage ? 0 : Buffer.byteLength(JSON.stringify(reply.content));
  const usage = reply.usage ?? estimatedUsage(request, replyBytes, output);
  const { usd } = pay(usage, !reply.usage);

  const tokens = reply.usage ? usage.input + usage.output : input + replyBytes;
  const limit = workingLimit(bench);
  const runningLow =
    limit.calls - spent.calls <= 1 ||
    limit.tokens - spent.tokens < 4 * tokens + OUTPUT_FLOOR ||
    (usd !== undefined && limit.usd - spent.usd < 4 * usd);
  return { kind: "reply", model: model.name, reply, tokens, runningLow };
}

/** For the record only: the caps are charged the whole reservation. */
function estimatedUsage({ messages, tools, input }: Request, replyBytes: number, output: number): TokenUsage {
  const requestBytes = Buffer.byteLength(JSON.stringify([messages, tools]));
  const tokens = (bytes: number, bound: number): number => Math.min(Math.ceil(bytes / 4), bound);
  return { input: tokens(requestBytes, input), output: tokens(replyBytes, output), cacheRead: 0, cacheWrite: 0 };
}
