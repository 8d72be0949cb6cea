import { type DocumentKey, roleKey } from "@tutti/shared/protocol";
import { tell, unhired } from "./agents.ts";
import type { Change } from "./change.ts";
import { addChecks } from "./files/checks.ts";
import { freeSeats, takesSeat } from "./limits/seats.ts";
import { messageNotes } from "./people/messages.ts";
import { raiseTier, tierForAnyPlan } from "./review/tier.ts";
import type { RunState } from "./state.ts";
import { isPart } from "./sweeps/parts.ts";
import { handbacksOf } from "./work/handbacks.ts";
import { childrenOf, isAccepted, isOwed, type PackageState, startingAfter } from "./work/package.ts";

// A run that continues another starts with its packages. Their agents stay behind, and take no seat here.

/** All but a digest that failed, which is made afresh. */
const isCarried = ({ status, digests }: PackageState): boolean => status === "accepted" || !digests;

/** What `carryOver` refers to, and so must be stored with the new run too. */
export function carriedDocuments({ contract, messages, packages }: RunState): DocumentKey[] {
  const ofPackages = packages
    .filter(isCarried)
    .flatMap(({ spec, report, edits, withheld, named }) => [spec, report, edits, withheld, named && roleKey(named)]);
  return [...new Set([contract, ...messages, ...ofPackages])].filter((key) => key !== undefined);
}

/** `resumes`: the unfinished packages of the plan start again. Otherwise the lead is told of them. */
export function carryOver(change: Change, earlier: RunState, resumes: boolean): void {
  const { state } = change;
  const { plans, specs, contract, designText, riskClass, messages } = earlier;
  Object.assign(state, { plans, specs, contract, designText, riskClass, messages, plannedAfter: messages.length });
  state.changesTests ??= earlier.changesTests;
  raiseTier(state, earlier.tier, plans > 0 && tierForAnyPlan(state));
  for (const { command, byUser, toFix } of earlier.checks) addChecks(state, [command], { byUser, toFix });

  const unfinished = unfinishedIn(earlier, resumes);
  for (const pkg of earlier.packages.filter(isCarried)) change.put(carried(pkg, resumes));
  if (resumes) for (const { id } of unfinished) reopen(change, id);

  // A new task is not held to the old one's goal.
  if (contract && !resumes)
    state.contract = change.store(`contract.${++state.plans}`, { goal: state.title, design: designText });
  const open = resumes ? [] : unfinished.map(({ spec }) => spec);
  state.lead = tell(state.lead, ...messageNotes(state));
  if (contract) state.lead = tell(state.lead, { kind: "carried", contract: resumes ? contract : undefined, open });
}

/** The lead's packages that are owed, or whose children are. */
function unfinishedIn({ packages, abandoned }: RunState, resumes: boolean): PackageState[] {
  const owed = packages.filter((pkg) => isOwed(pkg) || (resumes && abandoned?.includes(pkg.id)));
  const ids = new Set(owed.flatMap(({ id, parent }) => [id, parent]));
  return packages.filter(({ id, parent }) => parent === undefined && ids.has(id));
}

/** Reviews stay behind too, so whatever the tier asks is asked of the whole result. */
function carried(pkg: PackageState, resumes: boolean): PackageState {
  const left = {
    agent: undefined,
    unitReview: undefined,
    perUnit: undefined,
    rounds: undefined,
    refusals: undefined,
    followUps: 0,
  };
  const sweep = pkg.sweep && { ...pkg.sweep, crew: 1 };
  const kept = { ...pkg, ...left, sweep, given: !isPart(pkg), checkpoint: pkg.checkpoint && resumes };
  if (isPart(pkg)) return kept;
  const news = pkg.parent === undefined && (isAccepted(pkg) || sweep?.series !== undefined);
  return isAccepted(pkg) ? { ...kept, news } : { ...kept, news, status: "cancelled", inPlan: false, report: undefined };
}

/** Past the new run's seats, unfinished work goes on in passes, since nobody is there to replan it. */
function reopen(change: Change, id: string): void {
  const { state } = change;
  const pkg = change.find(id);
  if (!pkg) return;
  const children = childrenOf(state, pkg).filter((child) => isAccepted(child) && !isPart(child));
  const reopened = state.packages.filter((each) => each.status === "pending" && takesSeat(each)).length;
  const handbacks = handbacksOf(state, children, () => true);
  change.put({
    ...startingAfter(pkg, children),
    status: "pending",
    inPlan: true,
    problem: undefined,
    news: false,
    byPeer: undefined,
    byLead: pkg.byLead || freeSeats(state) === 0 || reopened >= state.caps.fanout,

    agent: handbacks.length > 0 ? unhired({ kind: "handbacks", handbacks }) : undefined,
  });
}
