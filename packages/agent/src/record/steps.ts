import type { Step } from "@tutti/contract";
import { textOf } from "@tutti/models";
import { type Call, callsOf, type Entry, type Result } from "../loop/journal.ts";

/** A journal as people read it. A step's number is its entry's place. */
export function stepsOf(journal: readonly Entry[]): Step[] {
  let unanswered: Call[] = [];
  return journal.flatMap((entry, step): Step | [] => {
    switch (entry.kind) {
      case "told":
      case "notice":
        return entry.text ? { step, kind: entry.kind, text: entry.text } : [];
      case "reply": {
        unanswered = [...callsOf(entry)];
        const text = textOf(entry.reply.content);
        return text.trim() ? { step, kind: "reply", text } : [];
      }
      case "result":
        return { step, kind: "call", text: entry.data ?? "", call: describeCall(entry, unanswered.shift()) };
      default:
        return [];
    }
  });
}

function describeCall({ tool, target, outcome, remark, ran }: Result, call: Call | undefined): Step["call"] {
  const input = typeof call?.input === "string" ? call.input : JSON.stringify(call?.input ?? {});
  return { tool, target, input, outcome: ran?.passed === false ? "failed" : outcome, remark };
}
