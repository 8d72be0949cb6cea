import type { Caps, FinalStatus, PackageStatus, RunError, Verdict, Verification, Waiting } from "@tutti/contract";
import type { DocumentKey, Note, TierModels, WorkerRole } from "@tutti/shared";
import type { Policy } from "./policy.ts";

export type Agent = {
  readonly id: string;
  /** How many assignments it has had. Only the outcome of the last one counts. */
  readonly assignments: number;
  /** `due`: it is to be assigned as soon as the rules allow. */
  readonly activity: "idle" | "due" | "busy";
  /** What it will be told with its next assignment. */
  readonly notes: readonly Note[];
};

export type PackageState = {
  readonly id: string;
  readonly role: string;
  readonly baseRole: WorkerRole;
  readonly spec: DocumentKey;
  /** A hash of what it asks for, by which a new plan is seen to ask for the same. */
  readonly fingerprint: string;
  /** A hash of the rest of its brief. A worker that is under way is told when that changes. */
  readonly briefing: string;
  readonly dependsOn: readonly string[];
  /** Builders that it is put in order with. It starts from their edits, but is not given their reports. */
  readonly after: readonly string[];
  /** A builder with none owns everything. */
  readonly writes?: readonly string[];
  /** The length of the longest chain that waits for it. */
  readonly chain: number;
  readonly tier: "fast" | "strong";
  readonly byLead: boolean;
  /** Its dependents wait until the lead has seen its report. */
  readonly checkpoint: boolean;
  /** It came with the request, so the lead did not write it. */
  readonly given: boolean;
  readonly inPlan: boolean;
  readonly status: PackageStatus;
  /** How many agents have had this id's work. */
  readonly hires: number;
  readonly agent?: Agent;
  readonly followUps: number;
  /** Its last report, unless that had unbacked claims. */
  readonly report?: DocumentKey;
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
  readonly review?: { verdict: Verdict["verdict"]; outcome: DocumentKey; shortfalls: readonly string[] };
};

/** Plain data, and small: texts are stored once, as documents, and named here by key. */
export type RunState = {
  readonly id: string;
  readonly stack: string;
  readonly title: string;
  readonly createdAt: number;
  readonly policy: Policy;
  readonly caps: Caps;
  readonly models: TierModels;
  /** Whether any of them has a known price. */
  readonly priced: boolean;
  readonly hasWorkspace: boolean;
  /** Files of the caller's that are not in the snapshot, in words, and whether a test is among them. */
  readonly leftOut?: { files: string; hasTest: boolean };
  readonly hasMetadata: boolean;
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

  lead: Agent;
  /** A person wrote, and the lead has yet to act on it. */
  steered: boolean;
  /** Moves of the lead's that were refused in a row. */
  refusals: number;
  plans: number;
  contract?: DocumentKey;
  packages: PackageState[];
  /** Seats that workers have taken. */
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
  /** Whether the answer, or the verdict, in hand has had its one challenge. */
  challenged: boolean;
  reviewer?: Agent;
  /** What the reviewer had been shown when it gave its last verdict, or is being shown now. */
  reviewed: { before: readonly DocumentKey[]; now: readonly DocumentKey[] };
  repairs: number;
  /** Hashes of the blocking findings that the last repair was to mend. */
  repairing: readonly string[];
};

export const newAgent = (id: string, ...notes: Note[]): Agent => ({ id, assignments: 0, activity: "idle", notes });

export const wake = (agent: Agent, ...notes: Note[]): Agent => ({
  ...agent,
  activity: agent.activity === "busy" ? "busy" : "due",
  notes: [...agent.notes, ...notes],
});

export const isRunning = ({ status }: PackageState): boolean => status === "running";

export const isStuck = ({ status }: PackageState): boolean =>
  status === "partial" || status === "blocked" || status === "failed";

export const isAtWork = ({ packages, baseline, checker }: RunState): boolean =>
  baseline.activity === "busy" || checker.activity === "busy" || packages.some(isRunning);
