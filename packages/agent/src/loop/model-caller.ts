import { setTimeout as sleep } from "node:timers/promises";
import { type Model, ModelError, type ModelReply, type ModelRequest, outputWithin } from "@tutti/models";
import { type Amounts, type Bill, keepBack, type Reservation } from "@tutti/shared";
import { HandBack, type Workbench } from "../host/workbench.ts";
import { LiveText } from "./live-text.ts";

export type CallResult =
  /** `runningLow`: the caps leave room for only a call or two more. */
  | { kind: "reply"; model: string; reply: ModelReply; tokens: number; runningLow: boolean }
  | { kind: "refused"; cap: "modelCalls" | "tokens" | "usd" }
  | { kind: "failed"; model: string; error: ModelError };

export type Prompt = Pick<ModelRequest, "messages" | "tools"> & {
  /** An upper bound on its tokens. */
  input: number;
  /** With less room than this for the reply, it is not worth sending. */
  floor?: number;
  /** The model's window, if it has turned out smaller than the model says. */
  window?: number;
};
type Request = Prompt & Pick<ModelRequest, "caller">;

/** Room for an edit, or a short report. */
const OUTPUT_FLOOR = 1024;
/** A longer wait gives the agent's place in this process to another. */
const LONGEST_WAIT_IN_PLACE_MS = 5000;
/** However long a provider asks for, it is asked again after this: its limit may have been raised meanwhile. */
const LONGEST_PAUSE_MS = 120_000;
const SLOWEST_POLL_MS = 250;

const jittered = (ms: number): number => Math.round(ms * (0.75 + Math.random() / 2));

/** Gets one reply out of a model: within the caps and the fleet's limits, through rate limits and passing failures. */
export async function callModel(
  bench: Workbench,
  model: Model,
  requestFor: (model: Model) => Request,
): Promise<CallResult> {
  const { session, fleet } = bench;
  const request = requestFor(model);
  for (let failures = 0, throttles = 0; ; ) {
    const result = await attempt(bench, model, request);
    if (result.kind !== "failed") return result;
    const { kind, message, retryAfterMs } = result.error;
    const throttled = kind === "rate_limit";
    if (!throttled && (!(kind === "transient" || kind === "timeout") || failures >= fleet.retries)) return result;

    // A rate limit uses no attempt: the run's deadline bounds it.
    const backOff = jittered(throttled ? 1000 * 2 ** throttles++ : 250 * 2 ** failures++);
    const waitMs = Math.min(Math.max(retryAfterMs ?? backOff, 100), LONGEST_PAUSE_MS);
    session.emit({
      type: "model.retrying",
      data: { ...session.identity, model: model.name, reason: kind, message, waitMs },
    });
    bench.log.warn({ model: model.name, reason: kind, waitMs }, message);
    if (throttled) await fleet.coolDowns.start(model.name, waitMs);
    else await sleep(waitMs, undefined, { signal: bench.waiting });
  }
}

async function attempt(bench: Workbench, model: Model, request: Request): Promise<CallResult> {
  const { input, floor = OUTPUT_FLOOR } = request;
  const output = outputWithin(model.maxOutputTokens, request.window);
  let waitedMs = 0;
  for (let pollMs = 10; ; pollMs = Math.min(pollMs * 1.5, SLOWEST_POLL_MS)) {
    await waitOutCoolDown(bench, model);
    bench.waiting.throwIfAborted();
    // The slot comes first, so that the fence is checked, and money held, only when the call can really be made.
    const leaveSlot = await bench.fleet.callSlots?.take(bench.waiting);
    try {
      if (bench.fleet.coolDowns.remainingMs(model.name) > 0) continue;
      const reservation = await bench.session.reserve({
        model: model.name,
        input,
        output,
        floor: Math.min(floor, output),
        price: model.price?.ceiling(input),
        limit: bench.assignment.package ? workingLimit(bench) : fullLimit(bench),
      });
      if (reservation.status === "refused") return { kind: "refused", cap: reservation.cap };
      if (reservation.status === "granted") return await spend(bench, model, request, reservation);
    } finally {
      leaveSlot?.();
    }
    // The reservation in the way may be a dead process's, whose agent needs this very place to be taken over.
    if (waitedMs > LONGEST_WAIT_IN_PLACE_MS) throw new HandBack(SLOWEST_POLL_MS);
    waitedMs += pollMs;
    await sleep(jittered(pollMs), undefined, { signal: bench.waiting });
  }
}

async function waitOutCoolDown({ fleet, waiting, session }: Workbench, { name }: Model): Promise<void> {
  for (let left = fleet.coolDowns.remainingMs(name); left > 0; left = fleet.coolDowns.remainingMs(name)) {
    // Spread out, so that those who waited do not all call at the same instant.
    const waitMs = Math.ceil(left + Math.random() * Math.min(left, 2000));
    if (left > LONGEST_WAIT_IN_PLACE_MS) {
      const message = "All calls to this model are waiting out its rate limit.";
      session.emit({
        type: "model.retrying",
        data: { ...session.identity, model: name, reason: "cool_down", message, waitMs },
      });
      throw new HandBack(waitMs);
    }
    await sleep(waitMs, undefined, { signal: waiting });
  }
}

async function spend(
  bench: Workbench,
  model: Model,
  { input, floor: _, window: __, ...request }: Request,
  { output, spent }: Extract<Reservation, { status: "granted" }>,
): Promise<CallResult> {
  const { session } = bench;
  const { turn } = request.caller;
  const live = new LiveText(bench, turn);
  const startedAt = Date.now();
  let reply: ModelReply;
  try {
    reply = await model.call({ ...request, maxOutputTokens: output }, { signal: session.signal, onText: live.add });
  } catch (error) {
    live.withdraw();
    if (!(error instanceof ModelError) || session.signal.aborted) throw error;
    session.settle({ uncertain: error.billable, free: error.kind === "rate_limit" || error.kind === "quota" });
    return { kind: "failed", model: model.name, error };
  }
  live.flush();

  const replyBytes = reply.usage ? 0 : Buffer.byteLength(JSON.stringify(reply.content));
  const usage = reply.usage ?? estimatedUsage(request, replyBytes, { input, output });
  const usd = model.price?.usd(usage);
  const bill: Bill = {
    input: usage.input,
    output: usage.output,
    cached: usage.cacheRead,
    usd,
    uncertain: !reply.usage,
  };
  session.settle(bill);
  const data = {
    ...session.identity,
    turn,
    model: model.name,
    ms: Date.now() - startedAt,
    inputTokens: usage.input,
    outputTokens: usage.output,
    cachedTokens: usage.cacheRead || undefined,
    usd,
  };
  session.emit({ type: "model.finished", data });

  const tokens = reply.usage ? usage.input + usage.output : input + replyBytes;
  const limit = workingLimit(bench);
  const runningLow =
    limit.calls - spent.calls <= 1 ||
    limit.tokens - spent.tokens < 4 * tokens + OUTPUT_FLOOR ||
    (usd !== undefined && limit.usd - spent.usd < 4 * usd);
  return { kind: "reply", model: model.name, reply, tokens, runningLow };
}

/** For the record only: the caps are charged the whole reservation. */
function estimatedUsage(
  request: Pick<Prompt, "messages" | "tools">,
  replyBytes: number,
  most: { input: number; output: number },
) {
  const requestBytes = Buffer.byteLength(JSON.stringify([request.messages, request.tools]));
  const tokens = (bytes: number, bound: number): number => Math.min(Math.ceil(bytes / 4), bound);
  return {
    input: tokens(requestBytes, most.input),
    output: tokens(replyBytes, most.output),
    cacheRead: 0,
    cacheWrite: 0,
  };
}

const fullLimit = ({ charter: { caps } }: Workbench): Amounts => ({
  calls: caps.modelCalls,
  tokens: caps.tokens,
  usd: caps.usd,
});

export function workingLimit({ charter: { caps } }: Workbench): Amounts {
  const kept = keepBack(caps);
  return { calls: caps.modelCalls - kept.modelCalls, tokens: caps.tokens - kept.tokens, usd: caps.usd - kept.usd };
}
