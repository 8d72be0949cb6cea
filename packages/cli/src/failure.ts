import { ProblemError } from "@tutti/client";
import { InputError } from "@tutti/contract";
import { redactMessage } from "@tutti/shared/secrets";
import { EXIT, type ExitCode } from "./exit.ts";
import { say } from "./terminal/output.ts";

/** Says what went wrong. The exit code tells whether the person can mend it by changing the command. */
export function reportFailure(error: unknown): ExitCode {
  const status = error instanceof ProblemError ? error.status : undefined;
  say(`tutti: ${redactMessage(describe(error))}`);
  if (status === 401) say("Set TUTTI_TOKEN to an API key of that conductor, or to its admin token.");
  return error instanceof InputError || (status && status >= 400 && status < 500) ? EXIT.badUsage : EXIT.failed;
}

function describe(error: unknown): string {
  const isBug = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  if (isBug) return error.stack ?? error.message;
  return error instanceof Error ? error.message : String(error);
}
