import { InputError } from "@tutti/contract";
import type { ExitCode } from "../exit.ts";
import { applyIfCompleted } from "../runs/changes.ts";
import { findServer, requireModels, withConductor, withOwnStack } from "../runs/connection.ts";
import { checkFolder, readFolder } from "../runs/folder.ts";
import { follow } from "../runs/follow.ts";
import { inTermsOfFlags, type RequestFlags, readRequest } from "../runs/request.ts";
import { isInterrupted, resume } from "../runs/resume.ts";
import { settingsWithModel } from "../runs/settings.ts";
import { submit } from "../runs/submit.ts";
import { say } from "../terminal/output.ts";
import { firstSignal } from "../terminal/signals.ts";

type RunFlags = RequestFlags & {
  dir?: string;
  workspace: boolean;
  model?: string;
  json?: boolean;
  resume?: string;
  apply?: boolean;
};

export async function run(task: string | undefined, flags: RunFlags): Promise<ExitCode> {
  if (flags.resume !== undefined) {
    if (task !== undefined) throw InputError.at("--resume", "takes no task. To steer a run, use `tutti reply`.");
    return resumeRun(flags.resume, flags);
  }
  if (task === undefined) throw InputError.at("task", 'is missing. For example: tutti run "explain this project"');

  const { model, json } = flags;
  const settings = settingsWithModel(model);
  const dir = flags.workspace && flags.git === undefined ? (flags.dir ?? ".") : undefined;
  if (dir !== undefined) checkFolder(dir);
  const request = await readRequest(task, flags);
  const folder = dir === undefined ? undefined : readFolder(dir, settings.home);
  const options = { folder, json, afterwards: flags.apply && folder ? applyIfCompleted(folder.dir) : undefined };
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

function resumeRun(id: string, { model, json }: RunFlags): Promise<ExitCode> {
  const settings = settingsWithModel(model);
  return withConductor(settings, async (client) => {
    const run = await client.get(id);
    if (await isInterrupted(client, run, settings)) return resume(client, run, settings, { model, json });
    const history = await client.history(id);
    const abandoned = (): Promise<boolean> => isInterrupted(client, run, settings);
    return follow(client, run, { json, history, abandoned, cancelled: firstSignal("SIGINT") });
  });
}
