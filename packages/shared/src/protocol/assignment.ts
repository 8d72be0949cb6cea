import type { Caps, Citation, Lens, Policy, UnbackedClaim, Verification } from "@tutti/contract";

export const WORKER_ROLES = ["explorer", "specialist", "builder", "scout", "orchestrator"] as const;
export type WorkerRole = (typeof WORKER_ROLES)[number];
export type Role = WorkerRole | "lead" | "architect" | "planner" | "verifier";

/** A role from the settings or from an agent file. It extends a base role, and can only narrow it. */
export type NamedRole = {
  /** In lower case. */
  name: string;
  base: WorkerRole;
  /** What the lead is told of it. */
  description: string;
  /** Added to the base role's prompt. */
  prompt?: string;
  /** Of the base role's tools, the only ones that it keeps. */
  tools?: string[];
  tier?: "fast" | "strong";
};

/** Named roles are stored apart from the charter, since each agent needs at most one. */
export const roleKey = (name: string): DocumentKey => `role.${name}`;

/** The name of a text that the run stores once: its charter, a contract, a package, or an assignment's outcome. */
export type DocumentKey = string;

export const CHARTER: DocumentKey = "charter";
export const outcomeKey = (agent: string, assignment: number): DocumentKey => `outcome.${assignment}.${agent}`;

/** It has no task if that was the same as the next run's. */
export type Earlier = { task?: string; answer?: string; gaps: string[]; citations: Citation[] };

/** What every agent of a run works under. It never changes. */
export type Charter = {
  task: string;
  acceptance?: string[];
  snapshot?: string;
  /** Files of the caller's that the snapshot lacks. */
  leftOut?: string[];
  setup?: string;
  protect?: string[];
  changesTests?: string;
  /** Research uses nothing published after this day. */
  asOf?: string;
  /** Whether the operator has set up a web search. */
  canSearch?: true;
  /** MCP tools that may run with no person's approval, though they are not read-only. */
  authorize?: string[];
  /** The MCP tools that the run's roles have. */
  mcp?: { tool: string; roles: string[]; needsApproval: boolean }[];
  /** The URLs in the plan that the user gave. */
  planUrls?: string[];
  /** The day on which the run began. */
  today: string;
  outputSchema?: Record<string, unknown>;
  /** The runs that this one continues, oldest first. */
  earlier?: Earlier[];
  caps: Caps;
  policy: Policy;
  roles: Pick<NamedRole, "name" | "base" | "description">[];
  /** The most workers that a first plan may have. */
  workerSeats: number;
  atOnce: number;
};

export type Handback = {
  package: string;
  /** Given when the reader did not write the package itself. */
  spec?: DocumentKey;
  agent?: string;
  outcome?: DocumentKey;
  /** Why it was not accepted. */
  problem?: string;
  /** What code knows of it, such as how many of a sweep's files were read. */
  remark?: string;
  /** The reports that it condenses. They are not shown, but can be read. */
  behind?: Pick<Handback, "package" | "agent" | "outcome">[];
};

/** One worker's share of a sweep. */
export type Batch = { items: readonly string[]; areFiles: boolean };

/** A check, and what is known of it. One that is not `required` is only reported. */
export type CheckStanding = { command: string; required: boolean; before?: boolean };

/** The merged changes, and how the checks went on them. */
export type Integration = { merge: DocumentKey; results?: DocumentKey; checks: CheckStanding[]; changesTests?: string };

export type Opinion = { lens: Lens; outcome: DocumentKey };

export type Decision = { approval: string; approved: boolean; reason?: string };

/** One thing that an agent is told. The rules choose notes; the agent's own process puts them into words. */
export type Note =
  | { kind: "task" }
  /** The run continues another. `open` is the work that did not come in there, and has not been started again. */
  | { kind: "carried"; contract?: DocumentKey; open: DocumentKey[] }
  | { kind: "given_plan"; contract: DocumentKey; by: "user" | "planner" }
  /** For the planner: the architect's plan, which has passed its review. */
  | { kind: "design"; outcome: DocumentKey; review: Opinion }
  | { kind: "design_review"; outcome: DocumentKey; again: boolean }
  /** The unit's edits are the last of the assignment's `base`. A `cleanup` must only have kept behaviour. */
  | { kind: "unit_review"; contract: DocumentKey; spec: DocumentKey; again: boolean; cleanup: boolean }
  | {
      kind: "brief";
      role: string;
      contract: DocumentKey;
      spec: DocumentKey;
      inputs: Handback[];
      batch?: Batch;
      revised?: true;
    }
  | { kind: "challenge"; claims: UnbackedClaim[] }
  | { kind: "follow_up"; message: string; writes?: string[] }
  | { kind: "refusal"; reasons: string[] }
  | { kind: "baseline"; results: DocumentKey; commands: string[] }
  | ({ kind: "integration" } & Integration)
  | { kind: "failed_checks"; results: DocumentKey; checks: CheckStanding[] }
  | { kind: "answer_too_early" }
  /** What a person made of the calls that it waited with. It has no words: they are those calls' results. */
  | { kind: "decisions"; decisions: Decision[] }
  | { kind: "message"; text: DocumentKey; steers: boolean }
  | { kind: "handbacks"; handbacks: Handback[] }
  /** In a plan that the lead did not write: the checkpoints that have come in, and the packages that are not yet in. */
  | { kind: "checkpoint"; reached: DocumentKey[]; open: DocumentKey[] }
  | { kind: "standing"; busy: string[]; stuck: string[]; held: string[]; freeSeats: number }
  | { kind: "closing"; reason: string }
  | { kind: "findings"; verdicts: Opinion[]; repairsLeft: number }
  | {
      kind: "review";
      tier: Verification;
      /** It has given a verdict before, so it has the task. */
      again: boolean;
      answer: DocumentKey;
      /** These leave out what it was shown for its last verdict. */
      contract?: DocumentKey;
      reports: DocumentKey[];
      messages: DocumentKey[];
      integration?: Integration;
      /** How much of its sweeps' files was read, in words. */
      coverage?: string;
      /** The verdicts of the stages before its own. */
      verdicts: Opinion[];
    };

/** An outcome that holds file edits, under the name of the package that made them. */
export type Layer = { name: string; outcome: DocumentKey };

/** What every job has. */
export type Posting = {
  runId: string;
  tenant: string;
  agent: string;
  /** From 1, for each agent. */
  number: number;
  /** The edits, in order, that turn the snapshot into the files that it works on. */
  base: Layer[];
};

/** One stretch of an agent's work: it is told the notes, and takes turns until it has an outcome. */
export type Assignment = Posting & {
  role: Role;
  /** The `NamedRole` that narrows it. */
  named?: DocumentKey;
  /** What a reviewer looks for. */
  lens?: Lens;
  /** The operator's peer command does the work, in place of a model. */
  byPeer?: true;
  model: string;
  /** It may go only to models that the operator marked for that. */
  confidential?: true;
  package?: {
    id: string;
    spec: DocumentKey;
    /** A builder with none owns everything. */
    writes?: readonly string[];
    /** The package's edits so far, for an agent that takes it over. */
    edits?: DocumentKey;
    /** The files that it must read in full. */
    mustRead?: readonly string[];
  };
  /** Whether the run has a plan yet. */
  planned: boolean;
  /** The commands that the service will run itself. */
  checks: string[];
  /** From this time on, only the answer and its review are worked on. */
  closesAt: number;
  /** Empty when the agent goes on after a pause. */
  notes: Note[];
};

/** Work for the verifier service that takes no model. */
export type Errand = Posting & {
  role: "checks";
  /** `preflight` only sees that the commands can start. `merge` runs none, but they decide which files judge. */
  task: "preflight" | "merge" | "run" | "split";
  /** For `split`: the sweep, and how many characters of files a batch may hold. */
  sweep?: { spec: DocumentKey; room: number; readsFiles: boolean };
  commands: string[];
  /** Run those that pass again, with the tests and their configuration as they were. */
  withOriginals?: boolean;
};

export type Job = Assignment | Errand;

export function documentsOf(note: Note): DocumentKey[] {
  const ofHandback = ({ spec, outcome }: Handback): DocumentKey[] => [spec ?? [], outcome ?? []].flat();
  const ofIntegration = (integration?: Integration): DocumentKey[] =>
    [integration?.merge ?? [], integration?.results ?? []].flat();
  switch (note.kind) {
    case "given_plan":
      return [note.contract];
    case "carried":
      return [note.contract ?? [], note.open].flat();
    case "brief":
      return [note.contract, note.spec, ...note.inputs.flatMap(ofHandback)];
    case "handbacks":
      return note.handbacks.flatMap(ofHandback);
    case "checkpoint":
      return [...note.reached, ...note.open];
    case "message":
      return [note.text];
    case "baseline":
    case "failed_checks":
      return [note.results];
    case "integration":
      return ofIntegration(note);
    case "findings":
      return note.verdicts.map(({ outcome }) => outcome);
    case "design":
      return [note.outcome, note.review.outcome];
    case "design_review":
      return [note.outcome];
    case "unit_review":
      return [note.contract, note.spec];
    case "review":
      return [
        note.answer,
        note.contract ?? [],
        note.reports,
        note.messages,
        ofIntegration(note.integration),
        note.verdicts.map(({ outcome }) => outcome),
      ].flat();
    default:
      return [];
  }
}
