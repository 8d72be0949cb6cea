import type { RunRequest } from "@tutti/contract";
import type { ExitCode } from "../exit.ts";
import { say } from "../terminal/output.ts";
import { applyIfCompleted } from "./changes.ts";
import { findServer, requireModels, withOwnStack } from "./connection.ts";
import { checkFolder, readFolder } from "./folder.ts";
import type { FollowOptions } from "./follow.ts";
import { inTermsOfFlags, type RequestFlags } from "./request.ts";
import { settingsWithModel } from "./settings.ts";
import { submit } from "./submit.ts";

export type StartFlags = RequestFlags & {
  dir?: string;
  workspace: boolean;
  model?: string;
  json?: boolean;
  apply?: boolean;
};

/** Starts a run on the server that is set up, or else on a stack of its own, and follows it. */
export async function startRun(
  request: RunRequest,
  flags: StartFlags,
  { instead }: Pick<FollowOptions, "instead"> = {},
): Promise<ExitCode> {
  const { model, json } = flags;
  const settings = settingsWithModel(model);
  const dir = flags.workspace && flags.git === undefined ? (flags.dir ?? ".") : undefined;
  if (dir !== undefined) checkFolder(dir);
  // A run that continues another has that one's files.
  const folder = dir === undefined || request.from ? undefined : readFolder(dir, settings.home);
  const options = {
    folder,
    dir,
    json,
    instead,
    afterwards: flags.apply && dir !== undefined ? applyIfCompleted(dir) : undefined,
  };
  const server = await findServer(settings);
  try {
    if (!server) return await withOwnStack(settings, (client) => submit(client, request, { ...options, model }));
    say(`Using ${server.description}`);
    requireModels(server.unusableModels);
    return await submit(server.client, { ...request, model }, options);
  } catch (error) {
    throw inTermsOfFlags(error, flags);
  }
}
