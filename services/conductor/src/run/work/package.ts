import type { PackageStatus } from "@tutti/contract";
import type { Batch, Coverage, DocumentKey, Handback, WorkerRole } from "@tutti/shared/protocol";
import type { Agent } from "../agents.ts";
import type { Rounds } from "../limits/rounds.ts";
import type { UnitReview } from "../review/of-unit.ts";
import type { RunState } from "../state.ts";

/** A package, as the run keeps it. Its text is the document `spec`. */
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
  /** The lead did not write it, and so is shown its objective with its report. */
  readonly given: boolean;
  /** It is of the user's own plan, or has taken the place of such a package. */
  readonly byUser?: true;
  /** The run cannot complete without it. */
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

export type Staffed = PackageState & { agent: Agent };

type Essentials = Pick<PackageState, "id" | "role" | "baseRole" | "spec" | "tier" | "byLead">;

export const newPackage = (own: Essentials & Partial<PackageState>): PackageState => ({
  depth: 1,
  fingerprint: "",
  briefing: "",
  dependsOn: [],
  after: [],
  chain: 0,
  checkpoint: false,
  given: false,
  inPlan: false,
  status: "pending",
  hires: 0,
  followUps: 0,
  news: false,
  ...own,
});

/** It starts from the edits of these too. */
export const startingAfter = <Package extends PackageState>(
  pkg: Package,
  others: readonly { id: string }[],
): Package => ({
  ...pkg,
  after: [...new Set([...pkg.after, ...idsOf(others)])],
});

export const idsOf = (packages: readonly { id: string }[]): string[] => packages.map(({ id }) => id);

export const isAccepted = ({ status }: Pick<PackageState, "status">): boolean => status === "accepted";

export const hasAcceptedEdits = (pkg: PackageState): boolean => isAccepted(pkg) && pkg.edits !== undefined;

export const isOwed = (pkg: PackageState): boolean => pkg.inPlan && !isAccepted(pkg);

/** Accepted work stays through any replanning. Stuck work stays only while it is in the plan. */
export const isHandedOver = (pkg: Pick<PackageState, "inPlan" | "status">): boolean => pkg.inPlan || isAccepted(pkg);

export const isRunning = ({ status }: PackageState): boolean => status === "running";

export const isOpen = ({ status }: PackageState): boolean => status === "pending" || status === "running";

export const isStuck = ({ status }: PackageState): boolean =>
  status === "partial" || status === "blocked" || status === "failed";

export const isOutOfBudget = ({ inPlan, problem }: PackageState): boolean => inPlan && problem?.reason === "cap";

/** A child orchestrator's packages are its own affair. */
export const isLeadsNews = ({ news, parent }: PackageState): boolean => news && parent === undefined;

export const isBuilder = ({ baseRole }: Pick<PackageState, "baseRole">): boolean => baseRole === "builder";

export const childrenOf = ({ packages }: RunState, { id }: PackageState): PackageState[] =>
  packages.filter(({ parent }) => parent === id);
