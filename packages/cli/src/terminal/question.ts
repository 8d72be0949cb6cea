import { createInterface } from "node:readline";
import type { ApprovalRequest, Waiting } from "@tutti/contract";
import { say } from "./output.ts";
import { describeCall } from "./wording.ts";

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** The person's answer. Undefined if they end the input, or if `signal` withdraws the question. */
export async function ask(
  { reason, message, until, calls: [call] = [] }: Waiting,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (process.stdin.readableEnded) return undefined;
  const isQuota = reason === "quota";
  const prompts = {
    quota: until
      ? `${message}\nPress Enter to try sooner.`
      : `The provider says: ${message}\nAdd credit, then press Enter.`,
    question: `The team asks: ${message}`,
    approval: call
      ? `${describeCall(call)}\nLet it run? Say yes, no, or why not.`
      : "Approve this plan? Say yes, no, or what to change.",
  };
  say(`\n${prompts[reason]}`);
  say("> ", "");
  // The terminal's own line editing is left on, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    for await (const line of lines) {
      if (line.trim()) return line;
      if (isQuota) return "Go on.";
      say("> ", "");
    }
    return undefined;
  } finally {
    lines.close();
  }
}

/** Only a plain yes approves: "yes, but" is a request for a change. */
export function decisionIn(text: string): ApprovalRequest {
  const words = text.trim();
  if (/^y(es)?$/i.test(words)) return { approved: true };
  return { approved: false, reason: /^no?$/i.test(words) ? undefined : words };
}
