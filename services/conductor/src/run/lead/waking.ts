import { type Note, someOf } from "@tutti/shared/protocol";
import { wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { integrationOf, isIntegrated } from "../files/integration.ts";
import { mergedLayer } from "../files/layers.ts";
import { freeSeats } from "../limits/seats.ts";
import { isSteering } from "../people/messages.ts";
import { waitForPerson } from "../people/waiting.ts";
import { isAtWork, isChecking, type RunState } from "../state.ts";
import { FOR_LEAD } from "../sweeps/digests.ts";
import { hasFollowUpLeft } from "../work/follow-ups.ts";
import { handbacksOf } from "../work/handbacks.ts";
import { idsOf, isLeadsNews, isOutOfBudget, isOwed, isRunning, isStuck, type PackageState } from "../work/package.ts";

/** The lead is woken only when judgement is needed. Near a cap, that is only for the answer. */
export function scheduleLead(change: Change): void {
  const { state } = change;
  const { lead, packages, closing, integrating } = state;
  if (lead.activity === "busy") return;
  const isCalled = lead.activity === "due" || lead.notes.some(isSteering);
  const trouble = closing
    ? []
    : packages.filter(
        (pkg) => isLeadsNews(pkg) && pkg.inPlan && !isOutOfBudget(pkg) && (isStuck(pkg) || pkg.checkpoint),
      );
  if (!isCalled && isAtWork(state) && (integrating || trouble.length === 0)) return;

  const hopeless = trouble.filter(
    (pkg) => isStuck(pkg) && (!hasFollowUpLeft(state, pkg) || pkg.problem?.reason === "review"),
  );
  if (isCalled || state.policy.whenStuck !== "ask" || hopeless.length === 0) return assignLead(change);
  const why = hopeless.slice(0, 5).map(({ id, problem }) => `"${id}": ${problem?.detail}.`);
  const message = `${someOf(idsOf(hopeless))} is stuck, and trying again has not helped. ${why.join(" ")} How should it go on?`;
  waitForPerson(change, { reason: "question", stuck: true, message });
}

function assignLead(change: Change): void {
  const { state } = change;
  const news = state.packages.filter(isLeadsNews);
  for (const pkg of news) change.put({ ...pkg, news: false });

  const notes: Note[] = [];
  if (news.length > 0)
    notes.push({ kind: "handbacks", handbacks: handbacksOf(state, news, ({ given }) => given, FOR_LEAD) });
  const reached = news.filter(({ given, checkpoint, status }) => given && checkpoint && status === "accepted");
  if (reached.length > 0) {
    const open = state.packages.filter((pkg) => isOwed(pkg) && !pkg.parent);
    notes.push({ kind: "checkpoint", reached: reached.map(({ spec }) => spec), open: open.map(({ spec }) => spec) });
  }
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

function standing(state: RunState): Note {
  const own = state.packages.filter(({ inPlan, parent }) => inPlan && parent === undefined);
  const ids = (test: (pkg: PackageState) => boolean): string[] => idsOf(own.filter(test));

  return {
    kind: "standing",
    busy: [...ids(isRunning), ...(isChecking(state) ? ["the checks"] : [])],
    stuck: idsOf(state.packages.filter((pkg) => pkg.inPlan && isStuck(pkg))),
    held: ids(({ status }) => status === "pending"),
    freeSeats: freeSeats(state),
  };
}
