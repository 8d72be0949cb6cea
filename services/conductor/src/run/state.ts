import type { Caps, FinalStatus, Policy, RiskClass, RunError, Verification, Waiting } from "@tutti/contract";
import type { TierModels } from "@tutti/shared";
import type { DocumentKey, NamedRole } from "@tutti/shared/protocol";
import type { Agent } from "./agents.ts";
import type { CheckState } from "./files/checks.ts";
import type { Merged } from "./files/integration.ts";
import type { Draft } from "./lead/answer.ts";
import type { Rounds } from "./limits/rounds.ts";
import type { Gated } from "./people/gated-calls.ts";
import type { Design } from "./plans/design.ts";
import type { Proposal } from "./plans/proposal.ts";
import type { Reviewer } from "./review/verdicts.ts";
import { isRunning, type PackageState } from "./work/package.ts";

/** Plain data, and small: texts are stored once, as documents, and named here by key. */
export type RunState = {
  readonly id: string;
  readonly tenant: string;
  readonly stack: string;
  readonly title: string;
  readonly createdAt: number;
  readonly policy: Policy;
  readonly caps: Caps;
  models: TierModels;
  /** It is kept to the models that the operator marked for that. */
  confidential?: true;
  /** The models to move to if the work is assessed as confidential. */
  readonly confidentialModels?: TierModels;
  /** Those that may stand in for any of these. */
  readonly fallbacks?: readonly string[];
  readonly roles: readonly Pick<NamedRole, "name" | "base" | "tier">[];
  /** Names whose agent file was skipped. A plan that uses one must not get a wider role in its place. */
  readonly brokenRoles?: readonly { name: string; fault: string }[];
  /** Whether the operator has a peer command that this run may use. */
  hasPeer: boolean;
  /** The gist of the task, which no child orchestrator may simply be handed. */
  readonly task: string;
  /** Whether any of its models has a known price. */
  readonly priced: boolean;
  /** How many characters of files or reports one agent is given at a time. It falls once a window is learned. */
  room: number;
  readonly wantsOutput?: true;
  /** The run that it continues. */
  readonly from?: string;
  readonly hasWorkspace: boolean;
  /** Files of the caller's that are not in the snapshot, in words, and whether a test is among them. */
  readonly leftOut?: { files: string; hasTest: boolean };
  readonly hasMetadata: boolean;
  readonly hasWarnings: boolean;
  /** A hash of the request, kept when it came with an idempotency key. */
  readonly request?: string;

  /** Moves later by the length of each wait for a person. */
  deadline: number;
  waiting?: Waiting & { since: number };
  /** Why no more work may start. */
  closing?: string;
  end?: { status: FinalStatus; at: number; gaps: string[]; error?: RunError };
  /** What people have written to the run. */
  messages: readonly DocumentKey[];
  /** Where routing is hidden: names that people wrote, which are therefore no secret. */
  usersNames?: readonly string[];

  lead: Agent;
  /** A person wrote, and the lead has yet to act on it. */
  steered: boolean;
  /** Moves of the lead's that were refused in a row. */
  refusals: number;
  design?: Design;
  /** Kept whole, because the lead cannot restate it and each later plan needs it. */
  designText?: string;
  proposal?: Proposal;
  /** How many plans have been put to a person. */
  proposals: number;
  /** Tool calls that have been put to a person, until their agent goes on. */
  gated: readonly Gated[];
  /** Whether each plan and call was approved, so that repeating a decision does no harm. */
  decisions: Readonly<Record<string, boolean>>;
  /** How many messages there were when the plan in force was adopted. */
  plannedAfter: number;
  /** Packages of the user's plan that the lead dropped unasked, with nothing in their place. */
  abandoned?: readonly string[];
  /** How many contracts and packages have been stored, which numbers their documents. */
  plans: number;
  specs: number;
  riskClass?: RiskClass;
  rounds?: Rounds;
  /** How many distinct citations and edits there have been, and hashes of the latest. */
  evidence: { readonly count: number; readonly latest: readonly string[] };
  /** Assignments that were found to have no live process for their role. */
  unserved: readonly string[];
  contract?: DocumentKey;
  packages: PackageState[];
  /** Seats taken by all but the reviewers of the answer. */
  workers: number;

  /** Only ever added to. */
  checks: readonly CheckState[];
  /** Why existing tests may be edited. */
  changesTests?: string;
  /** Holds all agents back: first until the user's checks are known to start, then until they finish or `until` comes. */
  gate?: { until?: number };
  /** Runs checks on the untouched files. */
  baseline: Agent;
  /** Merges, and runs checks on the result. */
  checker: Agent;
  /** What the checker is at work on, as `Merged.of` will name it. */
  integrating?: string;
  merged?: Merged;

  tier: Verification;
  draft?: Draft;
  /** Whether the answer in hand has had its one challenge. */
  challenged: boolean;
  reviewers: readonly Reviewer[];
  repairs: number;
  /** The cleanup that is under way, and the merge to go back to if it is no good. */
  cleanup?: { readonly package: string; readonly before: Merged };
};

export const isChecking = ({ baseline, checker }: RunState): boolean =>
  baseline.activity === "busy" || checker.activity === "busy";

export const isAtWork = (state: RunState): boolean => isChecking(state) || state.packages.some(isRunning);
