import { type Client, ProblemError } from "@tutti/client";
import { PlanFormat, type Run } from "@tutti/contract";
import { EXIT, type ExitCode } from "../exit.ts";
import { oneOf } from "../runs/choice.ts";
import { readRequest } from "../runs/request.ts";
import { type StartFlags, startRun } from "../runs/start.ts";
import { print, say } from "../terminal/output.ts";
import { summary } from "../terminal/summary.ts";

/** Without it, a lead would simply answer a small task. */
const WANTS_A_PLAN = "\n\nFor now I want only the plan. Submit one, even if it has a single package.";

/** A run that waits for its plan's approval, and is cancelled once that plan is printed. */
export async function plan(task: string | undefined, flags: StartFlags & { format: string }): Promise<ExitCode> {
  const format = oneOf("--format", flags.format, PlanFormat.options);
  const request = await readRequest(task, { ...flags, approvePlan: true });

  async function instead(client: Client, run: Run): Promise<ExitCode> {
    if (!run.waiting) {
      say(`\n${summary(run)}\n\nThe run ended with no plan. To see it: tutti show ${run.id}`);
      return EXIT.failed;
    }
    const text = await client.plan(run.id, { format }).catch(ignoreNoPlan);
    await client.cancel(run.id);
    if (text) print(text.trimEnd());
    if (run.waiting.approval) return EXIT.ok;
    say(`\nPlanning stopped at: ${run.waiting.message}\nSettle that in the task or the plan, and try again.`);
    return EXIT.waiting;
  }
  return startRun(request.plan ? request : { ...request, task: request.task + WANTS_A_PLAN }, flags, { instead });
}

function ignoreNoPlan(error: unknown): undefined {
  if (error instanceof ProblemError && error.code === "no_plan") return undefined;
  throw error;
}
