import type { WorkPackage } from "@tutti/contract";
import {
  type AgentSession,
  type Assignment,
  type Backbone,
  CHARTER,
  type Charter,
  type Claim,
  type DocumentKey,
  documentsOf,
  Fenced,
  type Logger,
  type Outcome,
  type ReportOutcome,
} from "@tutti/shared";
import type { SnapshotStore } from "@tutti/workspace";
import { writeNotes } from "../brief/notes.ts";
import { reportText } from "../brief/reports.ts";
import type { Entry } from "../loop/journal.ts";
import { LiveText } from "../loop/live-text.ts";
import { runAgent } from "../loop/run-agent.ts";
import { ROLES } from "../roles/roles.ts";
import { FileView } from "../tools/file-view.ts";
import { type Fleet, HandBack, type Workbench } from "./workbench.ts";

export type Workplace = { backbone: Backbone; fleet: Fleet; snapshots: SnapshotStore };
export type Shift = { assignment: Assignment; session: AgentSession<Entry>; waiting: AbortSignal; log: Logger };

/** An assignment whose holder dies this often, with no progress in between, is taken to be the cause. */
const MOST_CRASHES = 4;

/** Claims an assignment and works on it. Gives its stored outcome, or undefined if it is no longer wanted. */
export async function work(workplace: Workplace, shift: Shift): Promise<Outcome | undefined> {
  const { assignment, session, waiting, log } = shift;
  const wanted = new Set([CHARTER, assignment.package?.spec ?? [], assignment.notes.flatMap(documentsOf)].flat());
  const claim = await session.claim([...wanted]);
  if (claim.status !== "claimed") return claim.status === "ended" ? claim.outcome : undefined;

  let outcome: Outcome;
  try {
    if (claim.crashes >= MOST_CRASHES) throw new Error(`${claim.crashes} processes died on it`);
    const bench = await prepare(workplace, shift, claim);
    if (claim.crashes > 0) LiveText.withdrawUnfinished(bench);
    outcome = await runAgent(bench);
  } catch (error) {
    waiting.throwIfAborted();
    if (error instanceof HandBack || error instanceof Fenced) throw error;
    log.error({ err: error }, "the agent failed");
    outcome = { kind: "stopped", reason: "crashed", detail: error instanceof Error ? error.message : String(error) };
  }
  await session.end(outcome);
  return outcome;
}

async function prepare(
  { backbone, fleet, snapshots }: Workplace,
  shift: Shift,
  { journal, documents: loaded }: Extract<Claim<Entry>, { status: "claimed" }>,
): Promise<Workbench> {
  const { assignment, session } = shift;
  const { runId } = assignment;
  const documents = <Document>(key: DocumentKey): Document => loaded.get(key) as Document;
  const charter = documents<Charter>(CHARTER);

  const attachment = async (name: string): Promise<string | undefined> => {
    const told = journal.findLast((entry) => entry.kind === "told" && Object.hasOwn(entry.attachments ?? {}, name));
    const key = told?.kind === "told" ? told.attachments?.[name] : undefined;
    if (key === CHARTER) return charter.task;
    const [report] = await backbone.runs.documents<ReportOutcome>(runId, key ? [key] : []);
    return report && reportText(report);
  };
  const workspace =
    charter.snapshot && ROLES[assignment.role].readsFiles ? await snapshots.open(charter.snapshot) : undefined;
  const files = new FileView(
    workspace,
    assignment.package ? documents<WorkPackage>(assignment.package.spec) : {},
    attachment,
  );

  const record = (entry: Entry): void => {
    journal.push(entry);
    session.record(entry);
  };
  const wasTold = journal.some((entry) => entry.kind === "told" && entry.assignment === assignment.number);
  if (!wasTold && assignment.notes.length > 0) record(await writeNotes(assignment, documents, files));

  return {
    ...shift,
    charter,
    journal,
    record,
    files,
    fleet,
    journalOf: (teammate) => backbone.runs.journal(runId, teammate),
    publish(delta) {
      // Live text is not worth queueing through an outage.
      if (backbone.redis.status !== "ready") return;
      backbone.redis.publish(backbone.keys.channel(`deltas:${runId}`), JSON.stringify(delta)).catch(() => {});
    },
  };
}
