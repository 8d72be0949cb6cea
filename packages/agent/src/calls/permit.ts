import { setTimeout as sleep } from "node:timers/promises";
import { type Model, ModelError, outputWithin } from "@tutti/models";
import { type Bill, type RateLease, whyUnenforceable } from "@tutti/shared";
import { HandBack, type Workbench } from "../host/workbench.ts";
import { type Budget, type DayIsSpent, reserveBudget } from "./budget.ts";
import { type Failed, jittered, LONGEST_WAIT_IN_PLACE_MS, OUTPUT_FLOOR, type Refused, type Request } from "./call.ts";

/** The model is in a cool-down that is too long to wait out in place. */
export type Cooling = { kind: "cooling"; model: string; waitMs: number };

const SLOWEST_POLL_MS = 250;
/** A line for a model can be long and slow, so those in it give up their places almost at once. */
const LONGEST_IN_LINE_MS = 500;
const SHORTEST_ABSENCE_MS = 1000;

/** Waits until every limit allows one call. The permit's `settle` must be called once, and gives all of them back. */
export async function obtainPermit(
  bench: Workbench,
  model: Model,
  request: Request,
): Promise<Budget | Refused | Failed | DayIsSpent | Cooling> {
  const { fleet, waiting } = bench;
  const { name } = model;
  const { input } = request;
  const wanted = Math.min(outputWithin(model.maxOutputTokens, request.window), request.output ?? Infinity);
  const floor = Math.min(request.floor ?? OUTPUT_FLOOR, wanted);
  // A call that reserved most of a minute's tokens would have to wait for a minute with no other call in it.
  const minute = fleet.limits[name]?.tokensPerMinute ?? Infinity;
  const output = Math.min(Math.max(outputWithin(wanted, minute), floor), minute - input);
  const error = output < floor ? tooLarge(bench, name, input + floor) : unenforceable(bench, model);
  if (error) return { kind: "failed", model: name, error };

  let waitedMs = 0;
  for (let pollMs = 10; ; pollMs = Math.min(pollMs * 1.5, SLOWEST_POLL_MS)) {
    const cooling = await waitOutCoolDown(bench, name);
    if (cooling) return cooling;
    waiting.throwIfAborted();
    const lease = await standInLine(bench, name, input + output);
    let leaveSlot: (() => void) | undefined;
    let budget: Awaited<ReturnType<typeof reserveBudget>> | undefined;
    try {
      // The fleet's limits come first, so that the fence is checked, and money held, only when the call can be made.
      leaveSlot = await fleet.callSlots?.take(bench.assignment.tenant, waiting);
      if (fleet.coolDowns.remainingMs(name) > 0) continue;
      budget = await reserveBudget(bench, { model: name, input, output, floor, price: model.price?.ceiling(input) });
    } finally {
      if (budget?.kind !== "granted") {
        lease?.cancel();
        leaveSlot?.();
      }
    }
    if (budget.kind === "granted") return withFleetShares(budget, lease, leaveSlot);
    if (budget.kind !== "wait") return budget;
    // The reservation in the way may be a dead process's, whose agent needs this very place to be taken over.
    if (waitedMs > LONGEST_WAIT_IN_PLACE_MS) throw new HandBack(SLOWEST_POLL_MS);
    waitedMs += pollMs;
    await sleep(jittered(pollMs), undefined, { signal: waiting });
  }
}

function withFleetShares(budget: Budget, lease: RateLease | undefined, leaveSlot: (() => void) | undefined): Budget {
  const settle = (bill: Bill): void => {
    budget.settle(bill);
    lease?.settle(bill.uncertain ? undefined : (bill.input ?? 0) + (bill.output ?? 0));
    leaveSlot?.();
  };
  return { ...budget, settle };
}

function tooLarge({ fleet }: Workbench, model: string, tokens: number): ModelError {
  const limit = `${model} may take ${fleet.limits[model]?.tokensPerMinute} tokens a minute (tokensPerMinute in modelLimits)`;
  return new ModelError("context", `${limit}, and this call may need ${tokens}, so no wait would help.`);
}

function unenforceable({ fleet, assignment: { tenant } }: Workbench, { name, price }: Model): ModelError | undefined {
  const reason = price ? undefined : whyUnenforceable(tenant, fleet.dailySpend.capOf(tenant), name);
  return reason ? new ModelError("fatal", reason) : undefined;
}

async function waitOutCoolDown({ fleet, waiting }: Workbench, model: string): Promise<Cooling | undefined> {
  for (let left = fleet.coolDowns.remainingMs(model); left > 0; left = fleet.coolDowns.remainingMs(model)) {
    // Spread out, so that those who waited do not all call at the same instant.
    const waitMs = Math.ceil(left + Math.random() * Math.min(left, 2000));
    if (left > LONGEST_WAIT_IN_PLACE_MS) return { kind: "cooling", model, waitMs };
    await sleep(waitMs, undefined, { signal: waiting });
  }
  return undefined;
}

/** Gives the call's share of the model's minute, if the model has such a limit. */
async function standInLine(
  { fleet, assignment, session, waiting }: Workbench,
  model: string,
  tokens: number,
): Promise<RateLease | undefined> {
  const limit = { requests: fleet.limits[model]?.requestsPerMinute, tokens: fleet.limits[model]?.tokensPerMinute };
  if (!limit.requests && !limit.tokens) return undefined;
  const { tenant, runId, agent } = assignment;
  for (let waitedMs = 0; ; ) {
    const answer = await fleet.rateLimits.take({ model, limit, tenant, ticket: `${runId}:${agent}`, tokens });
    if ("lease" in answer) return answer.lease;
    const { waitMs, hasJoined } = answer;
    if (hasJoined) {
      const message = "The call waits its turn under the model's limit for a minute.";
      session.emit({
        type: "model.retrying",
        data: { ...session.identity, model, reason: "fleet_limit", message, waitMs },
      });
    }
    waitedMs += waitMs;
    if (waitedMs > LONGEST_IN_LINE_MS) throw new HandBack(Math.max(waitMs, SHORTEST_ABSENCE_MS));
    await sleep(waitMs, undefined, { signal: waiting });
  }
}
