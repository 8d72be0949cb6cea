import type { Edit, WorkPackage } from "@tutti/contract";
import { type Assignment, CHARTER, type MergeOutcome, type NamedRole, type ReportOutcome } from "@tutti/shared";
import { type Conflict, mergeEdits } from "@tutti/workspace";
import { writeNotes } from "../brief/notes.ts";
import { reportText } from "../brief/reports.ts";
import { type Entry, editsIn } from "../loop/journal.ts";
import { withoutSecrets } from "../loop/redaction.ts";
import { personaOf } from "../roles/roles.ts";
import { FileView } from "../tools/file-view.ts";
import { openBase, type Site } from "./site.ts";
import type { Workbench } from "./workbench.ts";

/** Sets an agent up where its journal ends, and tells it its notes if no process has yet. */
export async function prepare(site: Site, assignment: Assignment, journal: Entry[]): Promise<Workbench> {
  const { workplace, charter, documents, session } = site;
  const { backbone, fleet } = workplace;
  const { runId, package: pkg } = assignment;
  const named = assignment.named ? documents<NamedRole>(assignment.named) : undefined;
  const persona = personaOf(assignment, charter, journal, named);

  const attachment = async (name: string): Promise<string | undefined> => {
    const told = journal.findLast((entry) => entry.kind === "told" && Object.hasOwn(entry.attachments ?? {}, name));
    const key = told?.kind === "told" ? told.attachments?.[name] : undefined;
    if (key === CHARTER) return charter.task;
    const [document] = await backbone.runs.documents<ReportOutcome | MergeOutcome>(runId, key ? [key] : []);
    return document && (document.kind === "merge" ? document.diff : reportText(document));
  };
  const base = charter.snapshot && persona.readsFiles ? await openBase(site, assignment) : undefined;
  const { reads, excludes } = pkg ? documents<WorkPackage>(pkg.spec) : ({} as Partial<WorkPackage>);
  const writesItsBatch = pkg?.mustRead && pkg.mustRead.join() === pkg.writes?.join();
  const authority = {
    reads,
    excludes,
    ...(writesItsBatch ? { ownFiles: pkg.mustRead } : { writes: pkg?.writes }),
    protect: charter.protect,
    canWrite: persona.writesFiles,
  };
  const files = new FileView(base?.tree, authority, attachment);

  const record = (given: Entry): void => {
    const entry = given.kind === "told" || given.kind === "result" ? withoutSecrets(given) : given;
    journal.push(entry);
    session.record(entry);
  };
  const wasTold = journal.some((entry) => entry.kind === "told" && entry.assignment === assignment.number);
  if (wasTold || assignment.notes.length === 0) files.apply(editsIn(journal));
  else {
    const inherited = journal.length === 0 && pkg?.edits ? documents<{ edits: Edit[] }>(pkg.edits).edits : undefined;
    const conflicts = await carryOver(files, inherited ?? editsIn(journal));
    const { told, memory } = await writeNotes({ assignment, persona, documents, files }, [
      ...(base?.conflicts ?? []),
      ...conflicts,
    ]);
    const decisions = assignment.notes.find((note) => note.kind === "decisions")?.decisions;
    record({ ...told, decisions, edits: files.canWrite ? files.ownEdits : undefined });
    if (memory) session.emit({ type: "memory.loaded", data: { ...session.identity, ...memory } });
  }

  return {
    ...site,
    assignment,
    persona,
    named,
    journal,
    record,
    files,
    fleet,
    copy: site.copy({ history: !files.isScoped }),
    journalOf: (teammate) => backbone.runs.journal(runId, teammate),
    publish(delta) {
      // Live text is not worth queueing through an outage.
      if (backbone.redis.status !== "ready") return;
      backbone.redis.publish(backbone.keys.channel(`deltas:${runId}`), JSON.stringify(delta)).catch(() => {});
    },
  };
}

/** A builder that is sent back may find that the work under its own has changed. */
async function carryOver(files: FileView, edits: Edit[]): Promise<Conflict[]> {
  if (!files.tree || edits.length === 0) return [];
  const { tree, conflicts } = await mergeEdits(files.tree, [{ name: "you", edits }]);
  files.apply(tree.editsSince(files.tree));
  return conflicts;
}
