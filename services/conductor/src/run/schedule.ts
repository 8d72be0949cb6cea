import type { Handback, Note } from "@tutti/shared/protocol";
import { scheduleBaseline } from "./baseline.ts";
import type { Change } from "./change.ts";
import { close } from "./closing.ts";
import { integrationOf, isIntegrated, scheduleIntegration } from "./integration.ts";
import { layersUnder, mergedLayer } from "./layers.ts";
import { cancelOpenPackages, cancelPackage, type Staffed } from "./packages.ts";
import { freeSeats, packagesAtOnce, passesOnly } from "./seats.ts";
import { isAtWork, isRunning, isStuck, newAgent, type PackageState, type RunState, wake } from "./state.ts";

export const modelOf = ({ models }: RunState, { byLead, tier }: PackageState): string => models[byLead ? "lead" : tier];

export const reviewerModel = ({ models, caps }: RunState): string => models[passesOnly(caps) ? "lead" : "verifier"];

/** Sets going whatever can go. It ends every step, so a live run always has someone at work or waits for a person. */
export function schedule(change: Change): void {
  const { state } = change;
  if (state.end || state.waiting) return;
  scheduleBaseline(change);
  if (state.gate) return;
  if (state.reviewer?.activity === "due") {
    state.reviewer = change.assign(state.reviewer, {
      role: "verifier",
      model: reviewerModel(state),
      base: mergedLayer(change),
    });
  }
  if (state.reviewer?.activity === "busy") return;
  schedulePackages(change);
  // One worker's call may be too large while another's still fits, so the run closes only once all have tried.
  const capped = state.packages.some(isRunning) ? undefined : state.packages.find(isOutOfBudget);
  if (capped?.problem) {
    close(change, capped.problem.detail);
    cancelOpenPackages(change, "a cap was reached");
  }
  scheduleIntegration(change);
  if (leadIsNeeded(state)) assignLead(change);
}

/** A package starts once its inputs are accepted, and the lead has seen those that are checkpoints. */
export const isReady = (change: Change, pkg: PackageState): boolean =>
  pkg.status === "pending" &&
  [...pkg.dependsOn, ...pkg.after].every((id) => {
    const input = change.find(id);
    return input?.status === "accepted" && !input.checkpoint;
  });

function schedulePackages(change: Change): void {
  const { state } = change;
  if (state.closing) {
    for (const pkg of state.packages) if (pkg.status === "pending") cancelPackage(change, pkg, state.closing);
  }
  const busy = state.packages.filter((pkg) => pkg.agent?.activity === "busy");
  let room = packagesAtOnce(state.caps) - busy.length;
  let passUnderWay = busy.some(({ byLead }) => byLead);

  const resuming = state.packages.filter((pkg): pkg is Staffed => pkg.agent?.activity === "due");
  const ready = state.packages.filter((pkg) => isReady(change, pkg)).sort((a, b) => b.chain - a.chain);
  for (const candidate of [...resuming, ...ready]) {
    if (room <= 0) return;
    if (candidate.byLead && passUnderWay) continue;
    const pkg = candidate.status === "pending" ? hire(change, candidate) : (candidate as Staffed);
    const { id, spec, writes, edits } = pkg;
    const post = {
      role: pkg.baseRole,
      model: modelOf(state, pkg),
      package: { id, spec, writes, edits },
      base: layersUnder(change, pkg),
    };
    change.put({ ...pkg, agent: change.assign(pkg.agent, post) });
    passUnderWay ||= pkg.byLead;
    room--;
  }
}

export function briefOf(change: Change, { role, spec, dependsOn }: PackageState): Extract<Note, { kind: "brief" }> {
  const inputs = dependsOn.flatMap((id) => change.find(id) ?? []).map((input) => handback(input, true));
  return { kind: "brief", role, contract: change.state.contract ?? "", spec, inputs };
}

function hire(change: Change, pkg: PackageState): Staffed {
  const { state } = change;
  const hires = pkg.hires + 1;
  const id = `${pkg.byLead ? "pass" : pkg.baseRole}${hires > 1 ? `.${hires}` : ""}:${pkg.id}`;
  if (!pkg.byLead) state.workers++;
  const { role, byLead } = pkg;
  change.emit("package.started", { package: pkg.id, role, agent: id, model: modelOf(state, pkg), byLead });
  return { ...pkg, status: "running", hires, agent: newAgent(id, briefOf(change, pkg), ...(pkg.agent?.notes ?? [])) };
}

/** The lead is woken only when judgement is needed. Near a cap, that is only for the answer. */
function leadIsNeeded(state: RunState): boolean {
  const { lead, packages, closing, integrating } = state;
  if (lead.activity === "busy") return false;
  if (lead.activity === "due" || lead.notes.some(isSteering) || !isAtWork(state)) return true;
  return (
    !closing &&
    !integrating &&
    packages.some((pkg) => pkg.news && pkg.inPlan && !isOutOfBudget(pkg) && (isStuck(pkg) || pkg.checkpoint))
  );
}

const isOutOfBudget = ({ inPlan, problem }: PackageState): boolean => inPlan && problem?.reason === "cap";

export const isSteering = (note: Note): boolean => note.kind === "message" && note.steers;

function assignLead(change: Change): void {
  const { state } = change;
  const news = state.packages.filter((pkg) => pkg.news);
  for (const pkg of news) change.put({ ...pkg, news: false });

  const notes: Note[] = [];
  if (news.length > 0) notes.push({ kind: "handbacks", handbacks: news.map((pkg) => handback(pkg, pkg.given)) });
  const integration = state.merged?.news && isIntegrated(change) && integrationOf(state);
  if (integration) {
    notes.push({ kind: "integration", ...integration });
    state.merged &&= { ...state.merged, news: false };
  }
  if (state.closing && !isAtWork(state)) notes.push({ kind: "closing", reason: state.closing });
  else if (state.plans > 0 && (notes.length > 0 || !state.lead.notes.some(isAboutTheAnswer)))
    notes.push(standing(state));
  state.lead = change.assign(wake(state.lead, ...notes), {
    role: "lead",
    model: state.models.lead,
    base: mergedLayer(change),
  });
}

const isAboutTheAnswer = ({ kind }: Note): boolean => kind === "findings" || kind === "challenge";

function handback({ id, spec, agent, report, problem }: PackageState, withSpec: boolean): Handback {
  return {
    package: id,
    spec: withSpec ? spec : undefined,
    agent: agent?.id,
    outcome: report,
    problem: problem?.detail,
  };
}

function standing(state: RunState): Note {
  const ids = (test: (pkg: PackageState) => boolean): string[] =>
    state.packages.filter((pkg) => pkg.inPlan && test(pkg)).map(({ id }) => id);
  const held = ids(({ status }) => status === "pending");
  const checking = state.baseline.activity === "busy" || state.checker.activity === "busy";
  return {
    kind: "standing",
    busy: [...ids(isRunning), ...(checking ? ["the checks"] : [])],
    stuck: ids(isStuck),
    held,
    freeSeats: freeSeats(state),
  };
}
