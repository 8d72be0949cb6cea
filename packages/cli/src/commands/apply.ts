import { InputError } from "@tutti/contract";
import { loadSettings } from "@tutti/shared/settings";
import type { ExitCode } from "../exit.ts";
import { applyCommand, applyRun } from "../runs/changes.ts";
import { withConductor } from "../runs/connection.ts";
import { checkFolder } from "../runs/folder.ts";

type ApplyFlags = { dir?: string; partial?: boolean; json?: boolean };

export function apply(id: string, { dir = ".", partial, json }: ApplyFlags): Promise<ExitCode> {
  checkFolder(dir);
  return withConductor(loadSettings(), async (client) => {
    const run = await client.get(id);
    if (run.status === "partial" && !partial) {
      const advice = `\`tutti show ${id}\` says what is missing. To apply it even so: ${applyCommand(run, dir)}`;
      throw InputError.at("", `Run ${id} is only partial. ${advice}`);
    }
    if (run.status !== "partial" && run.status !== "completed") {
      throw InputError.at("", `Run ${id} is ${run.status}. Only a completed or a partial run can be applied.`);
    }
    return applyRun(client, run, { dir, json });
  });
}
