import type { Client } from "@tutti/client";
import type { RunRequest } from "@tutti/contract";
import type { ExitCode } from "../exit.ts";
import { say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";
import type { Folder } from "./folder.ts";
import { type FollowOptions, follow } from "./follow.ts";

/** Uploads the folder, if there is one, starts the run and follows it. Ctrl-C cancels it. */
export async function submit(
  client: Client,
  request: RunRequest,
  { folder, ...options }: FollowOptions & { folder?: Folder },
): Promise<ExitCode> {
  const workspace = folder ? await folder.upload(client) : request.workspace;
  if (workspace && "git" in workspace) say("Fetching the repository");
  // Heard from here on, since the run may exist before its id is known.
  const cancelled = firstSignal("SIGINT");
  const run = await client.submit({ ...request, workspace });
  say(`Run ${run.id}`);
  return follow(client, run, { ...options, cancelled });
}
