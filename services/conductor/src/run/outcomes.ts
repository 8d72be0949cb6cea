import type { DocumentKey, Outcome } from "@tutti/shared/protocol";
import type { Agent } from "./agents.ts";
import type { Change } from "./change.ts";
import { takeBaseline } from "./files/baseline.ts";
import { takeCheckerOutcome } from "./files/integration.ts";
import { takeLeadOutcome } from "./lead/moves.ts";
import { holdCalls } from "./people/gated-calls.ts";
import { waitForCredit } from "./people/waiting.ts";
import { takeAuthorOutcome } from "./plans/design.ts";
import { takeAnswerVerdict } from "./review/of-answer.ts";
import { takeDesignVerdict } from "./review/of-design.ts";
import { takeUnitVerdict } from "./review/of-unit.ts";
import type { RunState } from "./state.ts";
import { takeSplit } from "./sweeps/batches.ts";
import { takeChildPlan } from "./work/orchestrators.ts";
import type { Staffed } from "./work/package.ts";
import { takeReport, takeStop } from "./work/reports.ts";

/** An agent's assignment has ended. `key` is where its outcome is stored. */
export function takeOutcome(change: Change, id: string, outcome: Outcome, key: DocumentKey): void {
  const { lead, baseline, checker, design } = change.state;
  if (outcome.kind === "approvals") holdCalls(change, id, outcome.calls);
  if (outcome.kind === "paused") waitForCredit(change, outcome);
  if ([lead, baseline, checker, design?.author].some((agent) => agent?.id === id))
    change.emit("agent.finished", { agent: id });

  // An agent that waits for a person goes on where it was, so there is nothing to judge yet.
  const goesOn = outcome.kind === "approvals" || outcome.kind === "paused";
  setActivity(change, id, goesOn ? "due" : "idle");
  if (!goesOn) judge(change, id, outcome, key);
}

function judge(change: Change, id: string, outcome: Outcome, key: DocumentKey): void {
  const { state } = change;
  const { lead, baseline, checker, design } = state;
  if (id === lead.id) return takeLeadOutcome(change, outcome, key);
  if (id === baseline.id) return takeBaseline(change, outcome, key);
  if (id === checker.id) return takeCheckerOutcome(change, outcome, key);
  if (id === design?.author.id) return takeAuthorOutcome(change, design, outcome, key);
  if (id === design?.skeptic?.agent.id) return takeDesignVerdict(change, design, design.skeptic, outcome, key);
  const reviewer = state.reviewers.find(({ agent }) => agent.id === id);
  if (reviewer) return takeAnswerVerdict(change, reviewer, outcome, key);
  const pkg = packageOf(state, id);
  if (id === pkg?.unitReview?.agent.id) return takeUnitVerdict(change, pkg, pkg.unitReview, outcome, key);
  if (pkg) takeWorkerOutcome(change, pkg, outcome, key);
}

function takeWorkerOutcome(change: Change, pkg: Staffed, outcome: Outcome, key: DocumentKey): void {
  switch (outcome.kind) {
    case "report":
      return takeReport(change, pkg, outcome, key);
    case "stopped":
      return takeStop(change, pkg, outcome, key);
    case "plan":
      return takeChildPlan(change, pkg, outcome.plan);
    case "split":
      return takeSplit(change, pkg, outcome);
  }
}

const packageOf = ({ packages }: RunState, id: string): Staffed | undefined =>
  packages.find((pkg): pkg is Staffed => pkg.agent?.id === id || pkg.unitReview?.agent.id === id);

function setActivity(change: Change, id: string, activity: Agent["activity"]): void {
  const { state } = change;
  const set = (agent: Agent): Agent => (agent.id === id ? { ...agent, activity } : agent);
  const setIn = <Post extends { agent: Agent }>(post: Post): Post => ({ ...post, agent: set(post.agent) });
  const { design } = state;
  const pkg = packageOf(state, id);
  if (pkg) change.put({ ...setIn(pkg), unitReview: pkg.unitReview && setIn(pkg.unitReview) });
  if (design)
    state.design = { ...design, author: set(design.author), skeptic: design.skeptic && setIn(design.skeptic) };
  for (const post of ["lead", "baseline", "checker"] as const) state[post] = set(state[post]);
  state.reviewers = state.reviewers.map(setIn);
}
