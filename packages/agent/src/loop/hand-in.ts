import type { Outcome } from "@tutti/shared/protocol";
import { auditAnswer, auditReport, auditVerdict } from "../challenge/audit.ts";
import { Receipts } from "../challenge/receipts.ts";
import type { Workbench } from "../host/workbench.ts";
import type { Submission } from "../tools/tool.ts";

/** Turns what an agent submitted into its outcome, with every claim held against its receipts. */
export async function handIn(bench: Workbench, submission: Submission, others: Submission[] = []): Promise<Outcome> {
  const { journal, files, assignment } = bench;
  const ground = () => ({
    receipts: new Receipts().add(journal),
    workspace: files.tree,
    serviceChecks: assignment.checks,
  });
  switch (submission.kind) {
    case "report":
      return auditReport(submission.report, bench, ground());
    case "verdict":
      return auditVerdict(submission.verdict, ground());
    case "answer": {
      const own = ground();
      return auditAnswer(submission.answer, own, async () => {
        const teammates = new Set(journal.flatMap((entry) => (entry.kind === "told" && entry.teammates) || []));
        for (const teammate of teammates) own.receipts.add(await bench.journalOf(teammate));
      });
    }
    case "follow_up": {
      const followUps = [submission, ...others].flatMap((each) => (each.kind === "follow_up" ? each.followUp : []));
      return { kind: "follow_ups", followUps };
    }
    default:
      return submission;
  }
}
