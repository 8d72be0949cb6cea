import { CommanderError } from "commander";
import { EXIT, type ExitCode } from "./exit.ts";
import { runProgram } from "./program.ts";
import { flushOutput, surviveFailedWrites } from "./terminal/output.ts";

async function exitCodeOf(error: unknown): Promise<ExitCode> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.badUsage;
  return (await import("./failure.ts")).reportFailure(error);
}

surviveFailedWrites();
const code = await runProgram(process.argv.slice(2)).catch(exitCodeOf);
process.exit((await flushOutput()) ? code : EXIT.failed);
