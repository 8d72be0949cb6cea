import { InputError, type Plan } from "@tutti/contract";
import { CHARTER, type Charter, clip } from "@tutti/shared/protocol";
import { addChecks, closeGate } from "./baseline.ts";
import { Change, type Transition } from "./change.ts";
import { keepTime } from "./clock.ts";
import { checkPlan } from "./plan-check.ts";
import { adoptPlan } from "./planning.ts";
import { schedule } from "./schedule.ts";
import { freeSeats, packagesAtOnce } from "./seats.ts";
import { newAgent, type RunState, wake } from "./state.ts";

export const METADATA = "metadata";

export type Submission = Pick<
  RunState,
  "id" | "stack" | "policy" | "caps" | "models" | "priced" | "request" | "leftOut"
> & {
  charter: Omit<Charter, "caps" | "workerSeats" | "atOnce">;
  checks?: string[];
  plan?: Plan;
  metadata?: Record<string, string>;
};

/** A run's first step. Throws an `InputError` if the plan that came with it fails its check. */
export function start({ charter, checks = [], plan, metadata, ...run }: Submission, at: number): Transition {
  const { task, snapshot, setup, changesTests } = charter;
  const change = new Change(
    {
      ...run,
      title: clip(task.slice(0, 1000).trim().replace(/\s+/g, " ").toWellFormed(), 120),
      createdAt: at,
      hasWorkspace: snapshot !== undefined,
      hasMetadata: metadata !== undefined,
      deadline: at + run.caps.seconds * 1000,
      messages: [],
      lead: newAgent("lead", { kind: "task" }),
      steered: false,
      refusals: 0,
      plans: 0,
      packages: [],
      workers: 0,
      checks: [],
      changesTests: changesTests && clip(changesTests, 500),
      baseline: newAgent("baseline"),
      checker: newAgent("checks"),
      tier: run.policy.verification ?? "V0",
      challenged: false,
      reviewed: { before: [], now: [] },
      repairs: 0,
      repairing: [],
    },
    at,
  );
  const { state } = change;
  const { caps } = state;
  const workerSeats = Math.min(freeSeats(state), caps.fanout);
  change.store(CHARTER, { ...charter, caps, workerSeats, atOnce: packagesAtOnce(caps) } satisfies Charter);
  if (metadata) change.store(METADATA, metadata);
  change.emit("run.created", { title: state.title });
  addChecks(state, checks, { byUser: true });
  if (plan) takeGivenPlan(change, plan);
  else state.lead = wake(state.lead);
  if (state.checks.length > 0 || setup) closeGate(change);
  keepTime(change);
  schedule(change);
  return change;
}

function takeGivenPlan(change: Change, plan: Plan): void {
  const { state } = change;
  const check = checkPlan(state, plan);
  if (!check.ok) {
    throw new InputError(
      "invalid_plan",
      check.reasons.map((message) => ({ field: "plan", message })),
    );
  }
  const contract = adoptPlan(change, plan, check.packages, true);
  state.lead = { ...state.lead, notes: [...state.lead.notes, { kind: "given_plan", contract }] };
}
