import { type Model, ModelError, type ModelErrorKind } from "@tutti/models";
import type { DayIsSpent } from "../calls/budget.ts";
import type { CallResult, Failed, Refused, Request } from "../calls/call.ts";
import { markOutage, modelsFor, soundFirst } from "../calls/fallbacks.ts";
import type { Cooling } from "../calls/permit.ts";
import { callWithRetries } from "../calls/retries.ts";
import { HandBack, type Workbench } from "../host/workbench.ts";

/** Why one model gave no reply, where another might. */
type Setback = Cooling | Failed | Refused;

const OUTAGES: ModelErrorKind[] = ["transient", "timeout", "quota"];

/** Gets one reply out of a model or its fallbacks, within the caps and the fleet's limits. */
export async function callModel(
  bench: Workbench,
  own: Model,
  requestFor: (model: Model) => Request,
): Promise<CallResult> {
  const { session, journal } = bench;
  const models = await modelsFor(bench, own);
  const lastAuthor = journal.findLast((entry) => entry.kind === "reply")?.model;
  let current = models.find(({ name }) => name === lastAuthor) ?? own;
  const setbacks: Setback[] = [];

  for (const model of soundFirst(bench, models)) {
    const onCall = (): void => {
      if (model === current) return;
      const reason = reasonOf(setbacks.at(-1)) ?? (model === own ? "returned" : "outage");
      session.emit({
        type: "model.switched",
        data: { ...session.identity, from: current.name, to: model.name, reason },
      });
      current = model;
    };
    const hasFallback = setbacks.length < models.length - 1;
    const result = await callWithRetries(bench, model, requestFor(model), { hasFallback, onCall });
    if (result.kind === "reply") return result;
    const failure = result.kind === "failed" ? result.error.kind : undefined;
    if (failure === "context" || failure === "bad_generation") return result as Failed;
    const setback = result.kind === "day_is_spent" ? pausedForTheDay(model, result) : result;
    if (failure && OUTAGES.includes(failure)) {
      if (models.length > 1) await markOutage(bench, model);
    } else if (setback.kind !== "cooling" && model === own) {
      // A wrong setting or a spent cap is no outage. In a fallback, it only rules that fallback out.
      return setback;
    }
    setbacks.push(setback);
  }
  return afterAll(bench, setbacks);
}

function pausedForTheDay({ name }: Model, { message, until }: DayIsSpent): Failed {
  return { kind: "failed", model: name, error: new ModelError("quota", message, { until }) };
}

function reasonOf(setback: Setback | undefined): string | undefined {
  if (setback?.kind === "failed") return setback.error.kind;
  return setback && (setback.kind === "cooling" ? "cool_down" : "cap");
}

/** Of the ways to go on without a reply, takes the one that loses least: a wait, then a pause, then a stop. */
function afterAll({ session }: Workbench, setbacks: Setback[]): CallResult {
  const [soonest] = setbacks.filter((each) => each.kind === "cooling").sort((a, b) => a.waitMs - b.waitMs);
  if (soonest) {
    const { model, waitMs } = soonest;
    const message = "All calls to this model are waiting out its rate limit.";
    session.emit({
      type: "model.retrying",
      data: { ...session.identity, model, reason: "cool_down", message, waitMs },
    });
    throw new HandBack(waitMs);
  }
  const failures = setbacks.filter((each) => each.kind === "failed");
  const pauses = failures.filter(({ error }) => error.kind === "quota");
  const pause = pauses.find(({ error }) => error.until !== undefined) ?? pauses[0];
  const refusal = setbacks.find((each) => each.kind === "refused");
  if (refusal && !pause) return refusal;
  const failure = pause ?? (failures[0] as Failed);
  if (setbacks.length === 1) return failure;
  const message = failures.map(({ model, error }) => `${model}: ${error.message}`).join("\n");
  return { ...failure, error: new ModelError(failure.error.kind, message, failure.error) };
}
