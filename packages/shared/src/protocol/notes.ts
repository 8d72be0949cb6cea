import type { Lens, UnbackedClaim, Verification } from "@tutti/contract";
import type { DocumentKey } from "./documents.ts";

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

/** A reviewer's verdict, by where it is stored. */
export type VerdictRef = { lens: Lens; outcome: DocumentKey };

export type Decision = { approval: string; approved: boolean; reason?: string };

/** One thing that an agent is told. The rules choose notes; the agent's own process puts them into words. */
export type Note =
  | { kind: "task" }
  /** The run continues another. `open` is the work that did not come in there, and has not been started again. */
  | { kind: "carried"; contract?: DocumentKey; open: DocumentKey[] }
  | { kind: "given_plan"; contract: DocumentKey; by: "user" | "planner" }
  /** For the planner: the architect's plan, which has passed its review. */
  | { kind: "design"; outcome: DocumentKey; review: VerdictRef }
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
  | { kind: "findings"; verdicts: VerdictRef[]; repairsLeft: number }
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
      verdicts: VerdictRef[];
    };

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
