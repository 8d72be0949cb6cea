import { createInterface } from "node:readline";
import type { Waiting } from "@tutti/contract";
import { say } from "./output.ts";

export const canAsk = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** The person's answer. Undefined if they end the input, or if `signal` withdraws the question. */
export async function ask({ reason, message }: Waiting, signal: AbortSignal): Promise<string | undefined> {
  if (process.stdin.readableEnded) return undefined;
  const isQuota = reason === "quota";
  say(isQuota ? `\nThe provider says: ${message}\nAdd credit, then press Enter.` : `\nThe lead asks: ${message}`);
  say("> ", "");
  // The terminal's own line editing is left on, so that Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  try {
    for await (const line of lines) {
      if (line.trim()) return line;
      if (isQuota) return "Credit was added. Go on.";
      say("> ", "");
    }
    return undefined;
  } finally {
    lines.close();
  }
}
