import type { Lens } from "@tutti/contract";
import type { DocumentKey } from "./documents.ts";
import type { Note } from "./notes.ts";
import type { Role } from "./roles.ts";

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
