import { LIMITS } from "@tutti/contract";
import { textOf } from "@tutti/models";
import { head, type Outcome, stopped } from "@tutti/shared/protocol";
import type { Workbench } from "../host/workbench.ts";
import { onlyPlans } from "../roles/roles.ts";
import { handIn } from "./hand-in.ts";
import { callsOf, type Entry, type NoticeReason, type Reply } from "./journal.ts";
import { sinceLastSuccess } from "./progress.ts";
import { endsInPrintedCall, isHollow, withoutThinking } from "./prose.ts";

/** Decides what a reply with no tool call means. It gives an outcome, or tells the model what to do and gives none. */
export async function takeReplyWithoutCall(
  bench: Workbench,
  entry: Reply,
  offered: string[],
): Promise<Outcome | undefined> {
  const { role, planned, notes } = bench.assignment;
  const { submit } = bench.persona;
  const recent = sinceLastSuccess(bench.journal);
  const toldBefore = (...reasons: NoticeReason[]): boolean =>
    recent.some((earlier) => earlier.kind === "notice" && reasons.includes(earlier.reason));
  const tell = (reason: NoticeReason, text: string): undefined => void bench.record({ kind: "notice", reason, text });

  const { finish } = entry.reply;
  const text = withoutThinking(textOf(entry.reply.content));
  if (finish === "refused") return stopped("model", "the provider's content filter stopped the reply");
  if (endsInPrintedCall(text, offered)) {
    return tell("malformed", "You wrote a tool call as text, so nothing was run. Make it as a real tool call.");
  }
  // Prose that replies to a challenge or a finding is as likely an apology as an answer.
  const isAsked = notes.every(({ kind }) => kind === "task" || kind === "message");
  const mayAnswerInProse = entry.lastWord || (role === "lead" && !planned && !bench.files.tree && isAsked);
  if (mayAnswerInProse && !isHollow(text)) return takeProse(bench, entry);
  if (finish === "length" && (isHollow(text) || !toldBefore("prose"))) {
    const reason = isHollow(text) ? "malformed" : "prose";
    return tell(
      reason,
      `Your reply was cut off at the output limit. Think and write less, and call ${submit} or another tool.`,
    );
  }

  if (!toldBefore("prose", "empty")) {
    const what = isHollow(text) ? "Your reply held nothing." : "Nobody sees plain text.";
    return tell(
      isHollow(text) ? "empty" : "prose",
      `${what} Go on with your tools, or call ${submit} with your whole result.`,
    );
  }
  // "Let me look at the files", followed by silence, is not the lead's answer.
  const prose = role === "lead" && text === "" ? undefined : recent.findLast((earlier) => isProse(earlier, offered));
  if (!prose) return stopped("empty", "its reply was still empty when it was asked again");
  if (onlyPlans(role)) return stopped("malformed", "it wrote prose instead of a plan");
  return role === "verifier" ? stopped("malformed", "it wrote prose instead of a verdict") : takeProse(bench, prose);
}

function isProse(entry: Entry, offered: string[]): entry is Reply {
  if (entry.kind !== "reply" || callsOf(entry).length > 0) return false;
  const text = withoutThinking(textOf(entry.reply.content));
  return !isHollow(text) && !endsInPrintedCall(text, offered);
}

/** The lead's prose is its answer. A worker's is never more than a partial report. */
async function takeProse(bench: Workbench, { reply }: Reply): Promise<Outcome> {
  const whole = withoutThinking(textOf(reply.content));
  const text = head(whole, LIMITS.longTextChars);
  if (bench.assignment.role !== "lead")
    return handIn(bench, { kind: "report", report: { status: "partial", result: text } });
  const outcome = await handIn(bench, { kind: "answer", answer: { answer: text } });
  if (outcome.kind !== "answer") return outcome;
  if (reply.finish === "length" || text !== whole) return { ...outcome, shortOf: "output" };
  // With files to look at, a lead that has neither looked nor heeded its reminder has shown no sign of doing the task.
  const hasDoneNothing = bench.files.tree && !bench.assignment.planned && !outcome.usedTools;
  return hasDoneNothing && !outcome.shortOf ? { ...outcome, shortOf: "effort" } : outcome;
}
