import type {
  Caps,
  FinalStatus,
  GatedCall,
  Lens,
  PackageStatus,
  Plan,
  Policy,
  RiskClass,
  RunError,
  TaskContract,
  Verdict,
  Verification,
  Waiting,
} from "@tutti/contract";
import type {
  Batch,
  Coverage,
  Decision,
  DocumentKey,
  Handback,
  NamedRole,
  Note,
  TierModels,
  WorkerRole,
} from "@tutti/shared";

export type Agent = {
  readonly id: string;
  /** How many assignments it has had. Only the outcome of the last one counts. */
  readonly assignments: number;
  /** `due`: it is to be assigned as soon as the rules allow. */
  readonly activity: "idle" | "due" | "busy";
  /** What it will be told with its next assignment. */
  readonly notes: readonly Note[];
};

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

export type UnitReview = Reviewer & Partial<Pick<Ruling, "verdict" | "outcome">> & { readonly repairs: number };

/** How much evidence there was when a planner last asked for work, and how many rounds in a row have added none. */
export type Rounds = { readonly evidence: number; readonly barren: number };

export type PackageState = {
  readonly id: string;
  readonly role: string;
  readonly baseRole: WorkerRole;
  /** The named role that narrows its base role. */
  readonly named?: string;
  readonly spec: DocumentKey;
  /** The child orchestrator that planned it, and how many levels below the lead it is. */
  readonly parent?: string;
  readonly depth: number;
  readonly group?: string;
  readonly mergeOrder?: number;
  /** A hash of what it asks for, by which a new plan is seen to ask for the same. */
  readonly fingerprint: string;
  /** A hash of the rest of its brief. A worker that is under way is told when that changes. */
  readonly briefing: string;
  readonly dependsOn: readonly string[];
  /** Packages that it is put in order with. It starts from their edits, but is not given their reports. */
  readonly after: readonly string[];
  /** A builder with none owns everything. */
  readonly writes?: readonly string[];
  /** The length of the longest chain that waits for it. */
  readonly chain: number;
  readonly tier: "fast" | "strong";
  readonly byLead: boolean;
  readonly byPeer?: true;
  /** It is accepted only once a skeptic has passed its diff. */
  readonly perUnit?: true;
  readonly unitReview?: UnitReview;
  /** An orchestrator's: what its packages must keep within, and how its planning has gone. */
  readonly scope?: { reads?: string[]; excludes?: string[]; roles?: string[]; objective: string };
  /** It has `forEach` or `items`, and no worker of its own. `crew` is its seats; its parts are those of its `series`. */
  readonly sweep?: { readonly crew: number; readonly series?: string; readonly sharesWrites?: boolean };
  /** The rules made it, as a batch or a digest. A part is in no plan, and takes no seat. */
  readonly series?: string;
  readonly batch?: Batch & Partial<Coverage>;
  /** The reports that it condenses. */
  readonly digests?: readonly Handback[];
  /** About how much room its report takes in a brief. */
  readonly reportChars?: number;
  readonly rounds?: Rounds;
  readonly refusals?: number;
  /** Its dependents wait until the lead has seen its report. */
  readonly checkpoint: boolean;
  /** The lead did not write it. */
  readonly given: boolean;
  /** The user did. */
  readonly byUser?: true;
  readonly inPlan: boolean;
  readonly status: PackageStatus;
  /** How many agents have had this id's work. */
  readonly hires: number;
  readonly agent?: Agent;
  readonly followUps: number;
  /** Its last report, unless that had unbacked claims. */
  readonly report?: DocumentKey;
  /** A report that was withheld, and whose warnings the user must still get. */
  readonly withheld?: DocumentKey;
  /** Its last outcome that has edits and no unbacked claim. */
  readonly edits?: DocumentKey;
  readonly problem?: { reason: string; detail: string };
  /** It came back, and the lead has not been told. */
  readonly news: boolean;
};

export type CheckState = {
  readonly command: string;
  readonly byUser: boolean;
  /** The task is to make it pass. */
  readonly toFix: boolean;
  /** How it went on the untouched files, and where that is stored. */
  readonly before?: { passed: boolean; results: DocumentKey };
};

/** The latest merge of the builders' edits. */
export type Merged = {
  /** A hash of what was merged and of what is to be checked. */
  readonly of: string;
  readonly outcome: DocumentKey;
  readonly files: number;
  /** The first of them, in words. */
  readonly paths: string;
  readonly results?: DocumentKey;
  /** Whether it has checks, and they all pass without the help of any test that it adds. */
  readonly vouched: boolean;
  /** Each is a reason why the run cannot be `completed`. */
  readonly shortfalls: readonly string[];
  /** The lead has not been told. */
  readonly news: boolean;
};

export type Draft = {
  readonly answer: DocumentKey;
  /** Each is a reason why the run cannot be `completed`. */
  readonly shortfalls: readonly string[];
  readonly verdicts: readonly Ruling[];
  /** Why a review that was called for gave no verdict. */
  readonly unverified: readonly string[];
  /** It has passed all that its tier asks. */
  readonly reviewed?: true;
};

export type Gated = GatedCall & { readonly decision?: Decision };

export type Author = "user" | "lead" | "architect" | "planner";

/** A plan that waits for a person. It is kept whole only for that long. */
export type Proposal = { readonly plan: Plan; readonly by: Author; readonly document: DocumentKey };

/** Planning by an architect and then a planner, while it lasts. */
export type Design = {
  readonly role: "architect" | "planner";
  readonly author: Agent;
  readonly isPass: boolean;
  readonly skeptic?: Reviewer;
  /** The architect's plan while it is reviewed, and then what of it binds the planner. */
  readonly draft?: { plan: Plan; outcome: DocumentKey };
  readonly passed?: TaskContract;
  readonly repairs: number;
  readonly refusals: number;
};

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
  readonly roles: readonly Pick<NamedRole, "name" | "base" | "tier">[];
  /** Names whose agent file was skipped. A plan that uses one must not get a wider role in its place. */
  readonly brokenRoles?: readonly { name: string; fault: string }[];
  /** Whether the operator has a peer command that this run may use. */
  hasPeer: boolean;
  /** The gist of the task, which no child orchestrator may simply be handed. */
  readonly task: string;
  /** Whether any of them has a known price. */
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
  proposals: number;
  /** Tool calls that have been put to a person, until their agent goes on. */
  gated: readonly Gated[];
  /** Whether each plan and call was approved, so that repeating a decision does no harm. */
  decisions: Readonly<Record<string, boolean>>;
  /** How many messages there were when the plan in force was adopted. */
  plannedAfter: number;
  /** Packages of the user's plan that the lead dropped unasked, with nothing in their place. */
  abandoned?: readonly string[];
  plans: number;
  specs: number;
  riskClass?: RiskClass;
  rounds?: Rounds;
  evidence: { readonly count: number; readonly latest: readonly string[] };
  /** Assignments that were found to have no live process for their role. */
  unserved: readonly string[];
  contract?: DocumentKey;
  packages: PackageState[];
  /** Seats taken by all but the reviewers of the answer. */
  workers: number;

  /** Only ever added to. */
  checks: readonly CheckState[];
  changesTests?: string;
  /** Nothing is spent until the user's checks are known to start, and have had until `until` to finish. */
  gate?: { until?: number };
  /** Runs checks on the untouched files. */
  baseline: Agent;
  /** Merges, and runs checks on the result. `integrating` is the `of` that it works on. */
  checker: Agent;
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

export const newAgent = (id: string, ...notes: Note[]): Agent => ({ id, assignments: 0, activity: "idle", notes });

export const wake = (agent: Agent, ...notes: Note[]): Agent => ({
  ...agent,
  activity: agent.activity === "busy" ? "busy" : "due",
  notes: [...agent.notes, ...notes],
});

export const isRunning = ({ status }: PackageState): boolean => status === "running";

export const isPart = ({ series }: Pick<PackageState, "series">): boolean => series !== undefined;

export const isOpen = ({ status }: PackageState): boolean => status === "pending" || status === "running";

export const partsOf = ({ packages }: RunState, series: string | undefined): PackageState[] =>
  series === undefined ? [] : packages.filter((pkg) => pkg.series === series);

export const isStuck = ({ status }: PackageState): boolean =>
  status === "partial" || status === "blocked" || status === "failed";

export const isAtWork = ({ packages, baseline, checker }: RunState): boolean =>
  baseline.activity === "busy" || checker.activity === "busy" || packages.some(isRunning);

export const isOutOfBudget = ({ inPlan, problem }: PackageState): boolean => inPlan && problem?.reason === "cap";

/** A child orchestrator's packages are its own affair. */
export const isLeadsNews = ({ news, parent }: PackageState): boolean => news && parent === undefined;

export const isSteering = (note: Note): boolean => note.kind === "message" && note.steers;

export function agentsOf({ lead, baseline, checker, design, reviewers, packages }: RunState): Agent[] {
  const all = [lead, baseline, checker, design?.author, design?.skeptic?.agent, ...reviewers.map(({ agent }) => agent)];
  for (const { agent, unitReview } of packages) all.push(agent, unitReview?.agent);
  return all.filter((agent) => agent !== undefined);
}
