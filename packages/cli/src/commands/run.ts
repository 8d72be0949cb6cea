import { InputError } from "@tutti/contract";
import type { ExitCode } from "../exit.ts";
import { withConductor } from "../runs/connection.ts";
import { follow } from "../runs/follow.ts";
import { readRequest } from "../runs/request.ts";
import { isInterrupted, resume } from "../runs/resume.ts";
import { settingsWithModel } from "../runs/settings.ts";
import { type StartFlags, startRun } from "../runs/start.ts";
import { firstSignal } from "../terminal/signals.ts";

type RunFlags = StartFlags & { resume?: string };

export async function run(task: string | undefined, flags: RunFlags): Promise<ExitCode> {
  if (flags.resume !== undefined) {
    if (task !== undefined) throw InputError.at("--resume", "takes no task. To steer a run, use `tutti reply`.");
    return resumeRun(flags.resume, flags);
  }
  return startRun(await readRequest(task, flags), flags);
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
