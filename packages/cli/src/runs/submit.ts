import { statSync } from "node:fs";
import type { Client } from "@tutti/client";
import { InputError, type RunRequest } from "@tutti/contract";
import { registerFolder } from "@tutti/workshop/register";
import type { Skipped } from "@tutti/workspace/folder";
import type { ExitCode } from "../exit.ts";
import { say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";
import { briefly, counted, oneLine } from "../terminal/wording.ts";
import { type FollowOptions, follow } from "./follow.ts";

export function checkFolder(dir: string): void {
  try {
    if (statSync(dir).isDirectory()) return;
  } catch (error) {
    throw InputError.at(`--dir ${dir}`, `cannot be read: ${(error as Error).message}`);
  }
  throw InputError.at(`--dir ${dir}`, "is not a folder");
}

/** `home` is where a stack on this machine looks for the folder's dependencies. */
export type Folder = { dir: string; home: string };

/** Uploads the folder, if there is one, starts the run and follows it. Ctrl-C cancels it. */
export async function submit(
  client: Client,
  request: RunRequest,
  { folder, ...options }: FollowOptions & { folder?: Folder },
): Promise<ExitCode> {
  const workspace = folder ? { snapshot: await upload(client, folder) } : request.workspace;
  // Heard from here on, since the run may exist before its id is known.
  const cancelled = firstSignal("SIGINT");
  const run = await client.submit({ ...request, workspace });
  say(`Run ${run.id}`);
  return follow(client, run, { ...options, cancelled, dir: folder?.dir });
}

async function upload(client: Client, { dir, home }: Folder): Promise<string> {
  const { uploadFolder } = await import("@tutti/workspace/folder");
  const { id, files, skipped } = await uploadFolder(dir, client);
  await registerFolder(home, id, dir).catch((error: Error) =>
    say(`Commands will not find this folder's installed dependencies: ${error.message}`),
  );
  say(`Workspace: ${counted(files, "file")}`);
  // One line for all secrets, whatever their sort.
  const kindOf = ({ reason }: Skipped): string => reason.replace(/ \(.*/, "");
  for (const kind of new Set(skipped.map(kindOf))) {
    const paths = skipped.filter((file) => kindOf(file) === kind).map(({ path }) => oneLine(path));
    say(`Left out (${kind}): ${briefly(paths)}`);
  }
  return id;
}
