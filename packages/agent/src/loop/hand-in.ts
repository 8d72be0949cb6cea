import type { Outcome } from "@tutti/shared/protocol";
import { auditAnswer, auditReport, auditVerdict } from "../challenge/audit.ts";
import { injectionWarnings } from "../challenge/injection.ts";
import { reportsSeenInPart } from "../challenge/unseen.ts";
import type { Workbench } from "../host/workbench.ts";
import { mcpWarnings } from "../mcp/tools.ts";
import type { Submission } from "../tools/tool.ts";

/** Turns what an agent submitted into its outcome, with every claim held against its receipts. */
export async function handIn(bench: Workbench, submission: Submission, others: Submission[] = []): Promise<Outcome> {
  switch (submission.kind) {
    case "report":
      return { ...warned(await auditReport(submission.report, bench), bench), ...(await reportsSeenInPart(bench)) };
    case "verdict":
      return { ...warned(await auditVerdict(submission.verdict, bench), bench), ...modelsUsed(bench) };
    case "answer": {
      const audited = warned(await auditAnswer(submission.answer, bench), bench);
      const outcome = { ...audited, ...modelsUsed(bench), ...(await reportsSeenInPart(bench)) };
      const isLastWord = bench.journal.findLast((entry) => entry.kind === "reply")?.lastWord;
      return isLastWord ? { ...outcome, shortOf: "budget" } : outcome;
    }
    case "follow_up": {
      const followUps = [submission, ...others].flatMap((each) => (each.kind === "follow_up" ? each.followUp : []));
      return { kind: "follow_ups", followUps };
    }
    default:
      return submission;
  }
}

function warned<Audited extends { warnings?: string[] }>(outcome: Audited, { journal }: Workbench): Audited {
  const warnings = [outcome.warnings ?? [], injectionWarnings(journal).warnings ?? [], mcpWarnings(journal)].flat();
  return warnings.length > 0 ? { ...outcome, warnings } : outcome;
}

/** Said only if a fallback wrote some of the replies. */
function modelsUsed({ journal, assignment }: Workbench): { models?: string[] } {
  const models = [...new Set(journal.flatMap((entry) => (entry.kind === "reply" ? entry.model : [])))];
  return models.some((model) => model !== assignment.model) ? { models } : {};
}
