import type { Command } from "commander";
import { say } from "../terminal/output.ts";
import type { Finish } from "./common.ts";

/** The doctor reports on variables itself, and the other two are started by a command that has already warned. */
const SILENT_ON_VARIABLES = ["doctor", "supervised", "keep-redis"];

export function addSettingsCommands(program: Command, finish: Finish): void {
  program
    .command("init")
    .description("write a tutti.yaml here, with a JSON Schema for editors")
    .option("--force", "replace the files that are there")
    .option("--schema", "write only the schema, in place of an older one")
    .action(async (flags) => finish((await import("../commands/init.ts")).init(flags)));

  program.hook("preAction", async (_, command) => {
    if (SILENT_ON_VARIABLES.includes(command.name())) return;
    const { strayVariables } = await import("@tutti/shared/settings");
    for (const { fault, advice } of strayVariables()) say(`tutti: ${fault} ${advice}`);
  });
}
