import { loadSettings } from "@tutti/shared/settings";
import type { ExitCode } from "../exit.ts";
import { applyCommand, applyRun, requireApplicable } from "../runs/changes.ts";
import { withConductor } from "../runs/connection.ts";
import { checkFolder } from "../runs/folder.ts";

type ApplyFlags = { dir?: string; partial?: boolean; json?: boolean };

export function apply(id: string, { dir = ".", partial, json }: ApplyFlags): Promise<ExitCode> {
  checkFolder(dir);
  return withConductor(loadSettings(), async (client) => {
    const run = await client.get(id);
    requireApplicable(run, partial, applyCommand(run, dir));
    return applyRun(client, run, { dir, json });
  });
}
