import type { Plan, TaskContract, WorkPackage } from "@tutti/contract";
import { type Outcome, outcomeKey, type ReportOutcome, type RunStore, type WireEvent } from "@tutti/shared";
import { passesOnly } from "../../run/limits/seats.ts";
import type { RunState } from "../../run/state.ts";
import type { PackageState } from "../../run/work/package.ts";
import { mergeOf } from "../files.ts";
import { viewOf } from "../run-view.ts";
import { pickEvents } from "../stored.ts";
import type { Dossier, Item } from "./dossier.ts";

/** Most of a log is calls of models and tools, and of those a report needs only the commands. */
const isNotable = ({ type, json }: WireEvent): boolean =>
  type === "tool.finished"
    ? json.includes('"tool":"run_command"')
    : type !== "model.finished" && type !== "model.retrying";

export async function dossierOf(state: RunState, runs: RunStore): Promise<Dossier> {
  const { id, lead } = state;
  const leadOutcomes = Array.from({ length: lead.assignments }, (_, index) => outcomeKey(lead.id, index + 1));
  const [run, plan, merge, outcomes, { events }] = await Promise.all([
    viewOf(state, runs, "full"),
    planOf(state, runs),
    mergeOf(state, runs),
    runs.storedDocuments<Outcome>(id, leadOutcomes),
    pickEvents(runs, id, isNotable),
  ]);
  return {
    run,
    ...plan,
    changes: merge?.files ?? [],
    rejected: outcomes.flatMap((outcome) => (outcome.kind === "answer" && outcome.answer.rejected) || []),
    passesOnly: passesOnly(state.caps),
    events,
  };
}

async function planOf(state: RunState, runs: RunStore): Promise<Pick<Dossier, "contract" | "isProposed" | "items">> {
  const [[proposed], [contract], items] = await Promise.all([
    runs.documents<Plan>(state.id, state.proposal ? [state.proposal.document] : []),
    runs.documents<TaskContract>(state.id, state.contract ? [state.contract] : []),
    Promise.all(state.packages.map((pkg) => itemOf(state.id, pkg, runs))),
  ]);
  if (!proposed) {
    return { contract: contract && { ...contract, riskClass: state.riskClass }, isProposed: false, items };
  }
  const { packages, ...proposal } = proposed;
  const known = new Map(items.map((item) => [item.spec.id, item]));
  const wanted = new Set(packages.map(({ id }) => id));
  return {
    contract: proposal,
    isProposed: true,
    items: [
      ...items.filter(({ spec }) => !wanted.has(spec.id)).map((item) => ({ ...item, inPlan: false })),
      ...packages.map((spec): Item => ({ status: "pending", edits: [], ...known.get(spec.id), spec, inPlan: true })),
    ],
  };
}

async function itemOf(runId: string, pkg: PackageState, runs: RunStore): Promise<Item> {
  const { id, role, status, inPlan, byLead, byPeer, agent, problem } = pkg;
  const [[spec], [reported], [edited]] = await Promise.all([
    runs.documents<WorkPackage>(runId, [pkg.spec]),
    runs.documents<ReportOutcome>(runId, pkg.report ? [pkg.report] : []),
    runs.documents<Pick<ReportOutcome, "edits">>(runId, pkg.edits ? [pkg.edits] : []),
  ]);
  return {
    spec: { ...(spec as WorkPackage), id, role, dependsOn: [...pkg.dependsOn] },
    status,
    inPlan,
    byLead,
    byPeer,
    agent: agent?.id,
    detail: problem?.detail,
    report: reported?.report,
    edits: edited?.edits ?? [],
  };
}
