import type { Command } from "commander";
import { type Finish, runId } from "./common.ts";

export function addStorageCommands(program: Command, finish: Finish): void {
  program
    .command("delete")
    .description("delete runs that have ended, with all that they stored")
    .argument("<ids...>", "the runs", (id, earlier: string[] = []) => [...earlier, runId(id)])
    .action(async (ids) => finish((await import("../commands/delete.ts")).deleteRuns(ids)));
}
