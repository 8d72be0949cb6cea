import type { Edit } from "@tutti/contract";
import type { AgentSession, Charter, Logger, Posting } from "@tutti/shared";
import type { Copy } from "@tutti/workshop";
import { type Conflict, mergeEdits, type Tree } from "@tutti/workspace";
import type { Documents } from "../brief/desk.ts";
import type { Entry } from "../loop/journal.ts";
import type { Workplace } from "./workplace.ts";

/** This process's hold on one job. */
export type Shift = {
  session: AgentSession<Entry>;
  /** Aborted when nothing new should be started or waited for. A call in flight obeys `session.signal` alone. */
  waiting: AbortSignal;
  log: Logger;
};

/** What a claimed job works with. */
export type Site = Shift & {
  workplace: Workplace;
  charter: Charter;
  documents: Documents;
  /** A place to run commands in, which costs nothing until it is used and is gone when the job ends. */
  copy(options?: { history: boolean }): Copy;
};

/** The run's snapshot, with the edits that the job builds on. */
export async function openBase(
  { workplace, charter, documents }: Site,
  { runId, tenant, base }: Posting,
): Promise<{ tree: Tree; conflicts: Conflict[] }> {
  if (!charter.snapshot) throw new Error("This run has no workspace.");
  const untouched = await workplace.snapshots
    .of(tenant)
    .openTree(charter.snapshot, workplace.backbone.runs.blobs(runId));
  const parts = base.map(({ name, outcome }) => ({ name, edits: documents<{ edits: Edit[] }>(outcome).edits }));
  return mergeEdits(untouched, parts);
}
