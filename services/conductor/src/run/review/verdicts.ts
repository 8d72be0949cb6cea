import { blocksAcceptance, type Finding, type Lens, type Verdict } from "@tutti/contract";
import { clip, type DocumentKey, type Layer, type Note, type Outcome } from "@tutti/shared/protocol";
import { type Agent, newAgent, wake } from "../agents.ts";
import type { Change } from "../change.ts";
import { fingerprint } from "../fingerprint.ts";
import type { RunState } from "../state.ts";
import { describeUnbacked, whyEnded } from "../wording.ts";

// What every review has in common, whether of a design, a unit or the answer.

export type Reviewer = {
  readonly lens: Lens;
  readonly agent: Agent;
  /** No seat was free, so it works on the lead's model and is not counted as an agent. */
  readonly isPass: boolean;
  /** The verdict in hand has had its one challenge. */
  readonly challenged: boolean;
  /** Hashes of the blocking findings in its last verdict. */
  readonly blocking: readonly string[];
  /** What it had been shown by its last verdict. */
  readonly shown: readonly DocumentKey[];
};

/** A verdict as the rules read it. `cameBack`: a finding has survived its repair. */
export type Ruling = {
  readonly lens: Lens;
  readonly verdict: Verdict["verdict"];
  readonly outcome: DocumentKey;
  readonly shortfalls: readonly string[];
  readonly cameBack: boolean;
};

export type Subject = { of: "answer" | "design" | "unit"; package?: string };

export const newReviewer = (lens: Lens, name: string, isPass: boolean): Reviewer => ({
  lens,
  isPass,
  agent: newAgent(isPass ? `pass-${name}` : name),
  challenged: false,
  blocking: [],
  shown: [],
});

export const modelOfReviewer = ({ models }: RunState, reviewer?: Reviewer): string =>
  models[reviewer?.isPass ? "lead" : "verifier"];

export function askToReview(change: Change, reviewer: Reviewer, subject: Subject, ...notes: Note[]): Reviewer {
  const { state } = change;
  const { lens, agent } = reviewer;
  change.emit("review.started", {
    agent: agent.id,
    model: modelOfReviewer(state, reviewer),
    tier: state.tier,
    lens,
    ...subject,
  });
  return { ...reviewer, agent: wake(agent, ...notes), challenged: false };
}

/** `base` is the files that it is to judge. */
export function assignReviewer<Kind extends Reviewer>(change: Change, reviewer: Kind, base: Layer[]): Kind {
  const post = { role: "verifier", lens: reviewer.lens, model: modelOfReviewer(change.state, reviewer), base } as const;
  return { ...reviewer, agent: change.assign(reviewer.agent, post) };
}

export const haltReviewer = <Kind extends Reviewer>(change: Change, reviewer: Kind): Kind => ({
  ...reviewer,
  agent: change.halt(reviewer.agent),
});

/** With neither a `ruling` nor `whyNone`, the reviewer has been challenged and is to try again. */
export type Reading = { reviewer: Reviewer; ruling?: Ruling; whyNone?: string };

/** Anything but a verdict that the receipts back is no verdict: neither a pass nor a fail. */
export function readVerdict(
  change: Change,
  reviewer: Reviewer,
  subject: Subject,
  outcome: Outcome,
  key: DocumentKey,
): Reading {
  if (outcome.kind !== "verdict") return { reviewer, whyNone: whyEnded(outcome, "no verdict") };
  const { unbacked } = outcome;
  if (unbacked.length > 0) {
    change.emit("verdict.challenged", { claims: unbacked });
    if (reviewer.challenged) return { reviewer, whyNone: `in the reviewer's verdict, ${describeUnbacked(unbacked)}` };
    return {
      reviewer: { ...reviewer, challenged: true, agent: wake(reviewer.agent, { kind: "challenge", claims: unbacked }) },
    };
  }

  const { lens, agent } = reviewer;
  const { findings = [] } = outcome.verdict;
  const open = findings.filter(blocksAcceptance);
  const verdict = open.length > 0 ? "fail" : outcome.verdict.verdict;
  change.emit("verdict.returned", { agent: agent.id, verdict, findings, lens, ...subject });
  const blocking = open
    .slice(0, MOST_FINDINGS)
    .map(({ criterion, evidence }) => fingerprint(`${criterion} ${evidence}`.toLowerCase()));
  const cameBack = blocking.some((hash) => reviewer.blocking.includes(hash));
  const shortfalls = verdict === "fail" ? describeFailure(open) : [];
  return { reviewer: { ...reviewer, blocking }, ruling: { lens, verdict, outcome: key, shortfalls, cameBack } };
}

const MOST_FINDINGS = 20;

function describeFailure(open: Finding[]): string[] {
  if (open.length === 0) return ["The reviewer failed it."];
  return open
    .slice(0, MOST_FINDINGS)
    .map(
      ({ severity, criterion, evidence }) =>
        `Open ${severity} finding: ${clip(criterion, 200)}: ${clip(evidence, 400)}`,
    );
}

export const findingsNote = (rulings: readonly Ruling[], repairsLeft: number): Note => ({
  kind: "findings",
  verdicts: rulings.map(({ lens, outcome }) => ({ lens, outcome })),
  repairsLeft,
});
