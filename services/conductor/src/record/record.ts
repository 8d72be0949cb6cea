import type { Entry } from "@tutti/agent";
import { stepsOf, Trail } from "@tutti/agent/record";
import {
  type AgentRecord,
  type Check,
  type Citation,
  type Claim,
  type HandIn,
  hasFailed,
  type Step,
  type UnbackedClaim,
} from "@tutti/contract";
import { type Outcome, outcomeKey, type RunStore } from "@tutti/shared";
import { agentsOf } from "../run/agents.ts";
import type { RunState } from "../run/state.ts";
import { shownResultOf } from "../view/shown-result.ts";
import { Tracer } from "./tracer.ts";

const PREVIEW_CHARS = 2000;

const asClaim = (unbacked: UnbackedClaim): Claim => ({ ...unbacked, backing: "unbacked" });

/**
 * The claims of the run's result: the lead's or, where it gave no answer, the reports'. A receipt names an agent, so
 * there are none where routing is `hidden`.
 */
export async function claimsOfResult(state: RunState, runs: RunStore, hidden: boolean): Promise<Claim[]> {
  const { result, unbacked, material } = await shownResultOf(state, runs, hidden);
  const { citations } = result;
  const { answer, reports } = material;
  if (hidden) return [...citations, ...notAmong(citations, unbacked)];

  const tracer = new Tracer(state, runs);
  if (answer) return [...(await tracer.claimsOf(state.lead.id, citations)), ...notAmong(citations, unbacked)];
  const claims: Claim[] = [];
  for (const { pkg, outcome } of reports)
    claims.push(...(await tracer.claimsOf(pkg.agent?.id ?? "", outcome.citations)));
  return claims;
}

/** A citation of a page that failed is listed with the citations, and need not be listed again. */
const notAmong = (citations: Citation[], unbacked: UnbackedClaim[]): Claim[] =>
  unbacked.filter(({ claim }) => !citations.some((cited) => cited.claim === claim && hasFailed(cited))).map(asClaim);

/** With `step`, only that step, and whole. Undefined if the agent has been told nothing yet. */
export async function recordOf(
  state: RunState,
  runs: RunStore,
  { agent, step }: { agent: string; step?: number },
): Promise<AgentRecord | undefined> {
  const journal = await runs.journal<Entry>(state.id, agent);
  if (journal.length === 0) return undefined;
  const steps = stepsOf(journal);
  if (step !== undefined) return { agent, steps: steps.filter((each) => each.step === step), handIns: [] };

  const tracer = new Tracer(state, runs);
  const lastTold = journal.findLast((entry) => entry.kind === "told")?.assignment ?? 0;
  const assignments = Math.max(lastTold, agentsOf(state).find(({ id }) => id === agent)?.assignments ?? 0);
  const handIns: HandIn[] = [];
  for (let assignment = 1; assignment <= assignments; assignment++) {
    const [outcome] = await runs.storedDocuments<Outcome>(state.id, [outcomeKey(agent, assignment)]);
    const next = journal.findIndex((entry) => entry.kind === "told" && entry.assignment > assignment);
    const handIn = outcome && (await handInOf(outcome, agent, next < 0 ? journal : journal.slice(0, next), tracer));
    if (handIn) handIns.push(handIn);
  }
  return { agent, steps: steps.map(previewOf), handIns };
}

async function handInOf(
  outcome: Outcome,
  agent: string,
  journal: readonly Entry[],
  tracer: Tracer,
): Promise<HandIn | undefined> {
  if (outcome.kind !== "report" && outcome.kind !== "answer" && outcome.kind !== "verdict") return undefined;
  const claimsWith = async (checks: Check[] = []): Promise<Claim[]> => [
    ...("citations" in outcome ? await tracer.claimsOf(agent, outcome.citations, journal) : []),
    ...backedChecks(checks, outcome.unbacked, new Trail(agent, journal)),
    ...outcome.unbacked.map(asClaim),
  ];
  if (outcome.kind === "answer") return { answer: outcome.answer, claims: await claimsWith() };
  if (outcome.kind === "report") return { report: outcome.report, claims: await claimsWith(outcome.report.checks) };
  return { verdict: outcome.verdict, claims: await claimsWith(outcome.verdict.checks) };
}

function backedChecks(checks: Check[], unbacked: UnbackedClaim[], trail: Trail): Claim[] {
  return checks.flatMap((check) => {
    const isChallenged = unbacked.some(({ claim }) => claim.startsWith(`\`${check.command.slice(0, 100)}`));
    const receipt = isChallenged ? undefined : trail.traceCheck(check);
    const claim = `\`${check.command}\` ${check.passed ? "passed" : "failed"}`;
    return receipt ? { claim, backing: "command ran" as const, receipt } : [];
  });
}

function previewOf(step: Step): Step {
  const { text, call } = step;
  if (text.length <= PREVIEW_CHARS && (call?.input.length ?? 0) <= PREVIEW_CHARS) return step;
  const start = (whole: string): string => whole.slice(0, PREVIEW_CHARS).toWellFormed();
  return { ...step, text: start(text), call: call && { ...call, input: start(call.input) }, cut: true };
}
