import {
  CHARTER,
  type Charter,
  type DocumentKey,
  documentsOf,
  type Errand,
  Fenced,
  type Job,
  type Mailbox,
  mailOf,
  type Outcome,
} from "@tutti/shared";
import type { Copy } from "@tutti/workshop";
import type { Entry } from "../loop/journal.ts";
import { LiveText } from "../loop/live-text.ts";
import { runAgent } from "../loop/run-agent.ts";
import { runPeer } from "../peer/run-peer.ts";
import { coverageIn } from "../sweep/coverage.ts";
import { prepare } from "./prepare.ts";
import { openBase, type Shift, type Site } from "./site.ts";
import { MOST_CRASHES } from "./suspicion.ts";
import { HandBack } from "./workbench.ts";
import type { Workplace } from "./workplace.ts";

export type RunErrand = (site: Site, errand: Errand) => Promise<Outcome>;

/** Claims a job and works on it. Gives its stored outcome, or undefined if it is no longer wanted. */
export async function work(
  workplace: Workplace,
  shift: Shift,
  job: Job,
  { runErrand, mailbox }: { runErrand?: RunErrand; mailbox?: Mailbox },
): Promise<Outcome | undefined> {
  const { session, waiting, log } = shift;
  const claim = await session.claim(documentsWanted(job));
  if (claim.status === "stale") return undefined;
  if (claim.status === "ended") {
    await mailbox?.post(mailOf(job, claim.outcome));
    return claim.outcome;
  }

  const documents = <Document>(key: DocumentKey): Document => claim.documents.get(key) as Document;
  const charter = documents<Charter>(CHARTER);
  const copies: Copy[] = [];
  const copy: Site["copy"] = (options) => {
    const made = workplace.workshop.copy({ setup: charter.setup, ...options, tenant: job.tenant });
    copies.push(made);
    return made;
  };
  const site: Site = { ...shift, workplace, charter, documents, copy };

  let outcome: Outcome;
  try {
    if (claim.crashes >= MOST_CRASHES) throw new Error(`${claim.crashes} processes died on it`);
    if (job.role !== "checks") outcome = await runAssignment(site, job, claim);
    else if (runErrand) outcome = await runErrand(site, job);
    else throw new Error("this service runs no checks");
  } catch (error) {
    waiting.throwIfAborted();
    if (error instanceof HandBack || error instanceof Fenced) throw error;
    log.error({ err: error }, "the job failed");
    outcome = { kind: "stopped", reason: "crashed", detail: error instanceof Error ? error.message : String(error) };
  } finally {
    for (const made of copies) made.dispose().catch((err: unknown) => log.warn({ err }, "a copy could not be removed"));
  }
  await session.end(outcome, mailbox);
  return outcome;
}

async function runAssignment(
  site: Site,
  assignment: Exclude<Job, Errand>,
  claim: { journal: Entry[]; crashes: number },
): Promise<Outcome> {
  const bench = await prepare(site, assignment, claim.journal);
  if (claim.crashes > 0) LiveText.withdrawUnfinished(bench);
  const outcome = await (assignment.byPeer ? runPeer(bench, site.workplace.backbone.settings) : runAgent(bench));
  if (outcome.kind !== "report" && outcome.kind !== "stopped") return outcome;
  const mustRead = assignment.package?.mustRead;
  const coverage = mustRead && (await coverageIn(bench.journal, (await openBase(site, assignment)).tree, mustRead));
  // A builder that was cut short has still done what it has done.
  const edits = outcome.kind === "stopped" && bench.files.canWrite ? { edits: bench.files.ownEdits } : {};
  const window = bench.journal.findLast((entry) => entry.kind === "fit")?.window;
  return { ...outcome, ...edits, coverage, ...(outcome.kind === "report" && { window }) };
}

function documentsWanted(job: Job): DocumentKey[] {
  const own =
    job.role === "checks"
      ? []
      : [job.named ?? [], job.package?.spec ?? [], job.package?.edits ?? [], job.notes.flatMap(documentsOf)].flat();
  return [...new Set([CHARTER, ...job.base.map(({ outcome }) => outcome), ...own])];
}
