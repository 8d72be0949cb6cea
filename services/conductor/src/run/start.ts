import { InputError, type Plan } from "@tutti/contract";
import { CHARTER, type Charter, clip, type NamedRole, roleKey } from "@tutti/shared/protocol";
import { newAgent, wake } from "./agents.ts";
import { Change, type Transition } from "./change.ts";
import { carryOver } from "./continuing.ts";
import { startPreflight } from "./files/baseline.ts";
import { addChecks } from "./files/checks.ts";
import { gist } from "./fingerprint.ts";
import { keepTime } from "./limits/clock.ts";
import { keepConfidential } from "./limits/confidential.ts";
import { countRound } from "./limits/rounds.ts";
import { freeSeats, packagesAtOnce } from "./limits/seats.ts";
import { noteUsersNames } from "./people/discretion.ts";
import { checkPlan } from "./plans/check.ts";
import { startDesign } from "./plans/design.ts";
import { propose } from "./plans/proposal.ts";
import { schedule } from "./schedule.ts";
import type { RunState } from "./state.ts";

export const METADATA = "metadata";
export const WARNINGS = "warnings";

type Fixed =
  | "id"
  | "tenant"
  | "stack"
  | "confidential"
  | "policy"
  | "caps"
  | "models"
  | "confidentialModels"
  | "fallbacks"
  | "priced"
  | "room"
  | "request"
  | "leftOut"
  | "hasPeer"
  | "brokenRoles";

/** A request, once the intake has checked it and looked up all that it names. */
export type NewRun = Pick<RunState, Fixed> & {
  charter: Omit<Charter, "caps" | "policy" | "roles" | "workerSeats" | "atOnce" | "today">;
  roles: NamedRole[];
  warnings: string[];
  checks?: string[];
  plan?: Plan;
  /** The run that it continues, and whether that one's plan goes on. */
  earlier?: { state: RunState; resumes: boolean };
  metadata?: Record<string, string>;
};

/** A run's first step. Throws an `InputError` if the plan that came with it fails its check. */
export function start(newRun: NewRun, at: number): Transition {
  const { charter, roles, warnings, checks = [], plan, metadata, earlier } = newRun;
  const change = new Change(initialState(newRun, at), at);
  const { state } = change;
  const { caps, policy } = state;
  change.emit("run.created", { title: state.title });
  addChecks(state, checks, { byUser: true });
  noteUsersNames(state, charter.task);

  // A plan that nobody has approved does not start again once approval is asked for: the lead must propose it anew.
  const lacksApproval = policy.approvePlan && !earlier?.state.policy.approvePlan;
  if (earlier) carryOver(change, earlier.state, earlier.resumes && !plan && !lacksApproval);

  // An earlier run's design was reviewed for that run's task alone.
  const isDesigned = policy.planner === "architect" && !plan && (state.plans === 0 || !earlier?.resumes);
  const workerSeats = Math.min(Math.max(0, freeSeats(state) - (isDesigned ? DESIGN_SEATS : 0)), caps.fanout);
  const listed = roles.map(({ name, base, description }) => ({ name, base, description }));
  change.store(CHARTER, {
    ...charter,
    caps,
    policy,
    today: new Date(at).toISOString().slice(0, 10),
    roles: listed,
    workerSeats,
    atOnce: packagesAtOnce(caps),
  } satisfies Charter);
  for (const role of roles) change.store(roleKey(role.name), role);
  if (metadata) change.store(METADATA, metadata);
  if (warnings.length > 0) change.store(WARNINGS, warnings);

  if (plan) takeGivenPlan(change, plan);
  else if (isDesigned) startDesign(change);
  // With work carried over, the lead is woken once that is in and merged.
  else if (state.plans === 0) state.lead = wake(state.lead);
  if (!state.end && (state.checks.length > 0 || charter.setup)) startPreflight(change);
  keepTime(change);
  schedule(change);
  return change;
}

/** The architect, its skeptic and the planner. */
const DESIGN_SEATS = 3;

function initialState(
  { charter, roles, warnings, metadata, earlier, checks: _, plan: __, ...run }: NewRun,
  at: number,
): RunState {
  const { task, snapshot, changesTests } = charter;
  return {
    ...run,
    title: clip(task.slice(0, 1000).trim().replace(/\s+/g, " ").toWellFormed(), 120),
    task: gist(task),
    roles: roles.map(({ name, base, tier }) => ({ name, base, tier })),
    from: earlier?.state.id,
    createdAt: at,
    hasWorkspace: snapshot !== undefined,
    wantsOutput: charter.outputSchema && true,
    hasMetadata: metadata !== undefined,
    hasWarnings: warnings.length > 0,
    deadline: at + run.caps.seconds * 1000,
    messages: [],
    lead: newAgent("lead", { kind: "task" }),
    steered: false,
    refusals: 0,
    proposals: 0,
    gated: [],
    decisions: {},
    plannedAfter: 0,
    plans: 0,
    specs: 0,
    evidence: { count: 0, latest: [] },
    unserved: [],
    packages: [],
    workers: 0,
    checks: [],
    changesTests: changesTests && clip(changesTests, 500),
    baseline: newAgent("baseline"),
    checker: newAgent("checks"),
    tier: run.policy.verification ?? "V0",
    challenged: false,
    reviewers: [],
    repairs: 0,
  };
}

function takeGivenPlan(change: Change, plan: Plan): void {
  const { state } = change;
  const check = checkPlan(state, plan, { by: "user" });
  if (!check.ok)
    throw new InputError(
      "invalid_plan",
      check.reasons.map((message) => ({ field: "plan", message })),
    );
  // Its checks are the user's, and are seen to start even while the plan waits for approval.
  addChecks(state, plan.checks ?? [], { byUser: true });
  state.rounds = countRound(state, undefined).rounds;
  if (keepConfidential(change, plan)) propose(change, plan, "user");
}
