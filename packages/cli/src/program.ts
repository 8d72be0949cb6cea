import { readFileSync } from "node:fs";
import { Command } from "commander";
import { addKeyCommands } from "./arguments/keys.ts";
import { addRunCommands } from "./arguments/runs.ts";
import { addServiceCommands } from "./arguments/services.ts";
import { addSettingsCommands } from "./arguments/settings.ts";
import { addStorageCommands } from "./arguments/storage.ts";
import { EXIT, type ExitCode } from "./exit.ts";
import { installedPath } from "./installation.ts";
import { print, say } from "./terminal/output.ts";

const EXAMPLES = `
Examples:
  tutti demo                                    see a recorded run; needs no model
  tutti run "explain how retries work here"     ask about the current folder
  tutti run "fix the tests" --check "npm test"  end in a checked patch, for tutti apply
  tutti up                                      keep a stack running, with its HTTP API

Set TUTTI_MODEL to provider/name, and that provider's key, before a real task.`;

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
    .exitOverride()
    .addHelpText("after", EXAMPLES);
  // Each command's code is loaded when it runs, which keeps `--help` and every child process quick to start.
  for (const add of [addRunCommands, addSettingsCommands, addStorageCommands, addServiceCommands, addKeyCommands])
    add(program, finish);
  await program.parseAsync(args, { from: "user" });
  return code;
}
