import type {
  Answer,
  Edit,
  Event,
  EventData,
  EventType,
  FileChange,
  Run,
  TaskContract,
  WorkPackage,
} from "@tutti/contract";
import type { ReportOutcome } from "@tutti/shared/protocol";

export type Item = Pick<Run["packages"][number], "status" | "agent" | "byLead" | "byPeer" | "detail"> & {
  spec: WorkPackage;
  /** False for one that a later plan dropped. */
  inPlan: boolean;
  report?: ReportOutcome["report"];
  edits: Edit[];
};

/** All that reports and exports are written from, as plain data. */
export type Dossier = {
  run: Run;
  /** The plan that waits for a person, or else the one in force. */
  contract?: TaskContract;
  isProposed: boolean;
  items: Item[];
  changes: FileChange[];
  rejected: NonNullable<Answer["rejected"]>;
  /** No agent was allowed, so reviews were passes too. */
  passesOnly: boolean;
  events: Event[];
};

export const dataOf = <Type extends EventType>({ events }: Dossier, type: Type): EventData[Type][] =>
  events.filter((event) => event.type === type).map(({ data }) => data as EventData[Type]);

export const plannedIn = ({ items }: Dossier): Item[] => items.filter(({ inPlan }) => inPlan);
