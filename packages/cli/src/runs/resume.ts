import type { Client } from "@tutti/client";
import { isFinal, type Run } from "@tutti/contract";
import type { Settings } from "@tutti/shared/settings";
import type { ExitCode } from "../exit.ts";
import { isLive } from "../stack/stack.ts";
import { say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";
import { withOwnStack } from "./connection.ts";
import { type FollowOptions, follow } from "./follow.ts";

/** A run that hides its routing names its stack only in its full view. */
const stackOf = async (client: Client, run: Run, settings: Settings): Promise<string> =>
  run.stack ?? (settings.url ? undefined : (await client.get(run.id, { view: "full" })).stack) ?? settings.stack;

export const isInterrupted = async (client: Client, run: Run, settings: Settings): Promise<boolean> =>
  !isFinal(run.status) && !(await isLive(await stackOf(client, run, settings), settings));

/** Starts the services of an interrupted run again, on the queues where its work lies, and follows it. */
export async function resume(
  foundBy: Client,
  run: Run,
  settings: Settings,
  options: FollowOptions & { send?: (client: Client) => Promise<unknown> },
): Promise<ExitCode> {
  const { send } = options;
  async function work(client: Client): Promise<ExitCode> {
    say(`Resuming run ${run.id}`);
    const history = await client.history(run.id);
    await send?.(client);
    const answered = send !== undefined;
    return follow(client, run, { ...options, history, answered, cancelled: firstSignal("SIGINT") });
  }
  return withOwnStack(settings, work, await stackOf(foundBy, run, settings));
}
