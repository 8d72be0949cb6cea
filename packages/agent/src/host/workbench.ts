import type { Delta } from "@tutti/contract";
import type { Assignment, Charter, NamedRole } from "@tutti/shared";
import type { Copy } from "@tutti/workshop";
import type { Entry } from "../loop/journal.ts";
import type { Persona } from "../roles/roles.ts";
import type { FileView } from "../tools/file-view.ts";
import type { Fleet } from "./fleet.ts";
import type { Shift } from "./site.ts";
import type { Workplace } from "./workplace.ts";

/** All that an agent needs to work on one assignment. */
export type Workbench = Shift & {
  workplace: Workplace;
  assignment: Assignment;
  persona: Persona;
  named: NamedRole | undefined;
  charter: Charter;
  journal: readonly Entry[];
  /** Adds to the journal, here and in Redis. */
  record(entry: Entry): void;
  files: FileView;
  fleet: Fleet;
  copy: Copy;
  publish(delta: Delta): void;
  journalOf(teammate: string): Promise<Entry[]>;
};

/** Puts the assignment back on its queue, for any process to go on with. */
export class HandBack extends Error {
  readonly delayMs: number;

  constructor(delayMs = 0) {
    super("The assignment goes back to its queue.");
    this.name = "HandBack";
    this.delayMs = delayMs;
  }
}
