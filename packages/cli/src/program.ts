import { readFileSync } from "node:fs";
import { Command } from "commander";
import { addExamples } from "./arguments/examples.ts";
import { addKeyCommands } from "./arguments/keys.ts";
import { addRunCommands } from "./arguments/runs.ts";
import { addServiceCommands } from "./arguments/services.ts";
import { addSettingsCommands } from "./arguments/settings.ts";
import { addStorageCommands } from "./arguments/storage.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import { installedPath } from "./installation.ts";
import { print, say } from "./terminal/output.ts";

/** Runs the command that the arguments name. Commander has printed its own errors by the time it throws them. */
export async function runProgram(args: string[]): Promise<ExitCode> {
  let code: ExitCode = EXIT.ok;
  const finish = async (result: Promise<ExitCode>): Promise<void> => {
    code = await result;
  };
  const program = new Command("tutti")
    .description("Turns a task into a verified result with a small team of LLM agents.")
    .version(JSON.parse(readFileSync(installedPath("package.json"), "utf8")).version)
    .configureOutput({ writeOut: print, writeErr: (text) => say(text, "") })
    .exitOverride();
  // Each command's code is loaded when it runs, which keeps `--help` and every child process quick to start.
  for (const add of [addRunCommands, addSettingsCommands, addStorageCommands, addServiceCommands, addKeyCommands])
    add(program, finish);
  addExamples(program);
  await program.parseAsync(args, { from: "user" });
  return code;
}
