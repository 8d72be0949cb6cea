import { Command } from "@tutti/contract";
import { CannotRun, type CommandResult } from "@tutti/workshop";
import { z } from "zod";
import { MOST_DROPPED, printablePath } from "./file-view.ts";
import { defineTool, refusal } from "./tool.ts";

const MOST_PATHS_SHOWN = 20;

export const runCommand = defineTool({
  name: "run_command",
  description:
    "Runs a shell command from the project's root, with its installed dependencies, and with no network or input. Calls of one turn run in order. Long output keeps its start, its end and lines that look like failures. A pipe hides the exit code, so run the final check unpiped.",
  input: z.object({ command: Command }),
  offers: { command: "" },
  async run({ command }, { files, copy, signal, beforeSideEffect }) {
    const tree = files.visibleTree();
    await beforeSideEffect();
    let ran: CommandResult;
    try {
      ran = await copy.run(tree, command, { signal, keeps: files.mayChange });
    } catch (error) {
      if (!(error instanceof CannotRun)) throw error;
      return {
        ...refusal(command, "The command could not be run, for the reason above. Do what you can without it."),
        data: error.message,
      };
    }

    const { exitCode, timedOut, output, whole, edits, reverted, dropped } = ran;
    const data = [
      output.trimEnd(),
      listed(
        "Changed",
        edits.map(({ path }) => path),
      ),
      listed("Changed, but not yours to change, and so put back", reverted),
      files.canWrite && listed("Created, but not kept in your change", dropped),
    ];
    const ending = timedOut ? "It ran out of time and was stopped." : `Exit code ${exitCode}.`;
    const scope = exitCode !== 0 && files.isScoped ? " Only the files in your scope exist here." : "";
    return {
      kind: "output",
      target: command,
      data: data.filter(Boolean).join("\n\n"),
      remark: `${ending}${scope}`,
      excerpts: [{ source: command.trim(), of: "command", start: 0, end: output.trimEnd().length }],
      whole,
      edits,
      ran: { command, passed: exitCode === 0, reverted, dropped: dropped.slice(0, MOST_DROPPED) },
    };
  },
});

function listed(heading: string, paths: string[]): string {
  const more = paths.length > MOST_PATHS_SHOWN ? ` and ${paths.length - MOST_PATHS_SHOWN} more` : "";
  return paths.length > 0
    ? `[${heading}: ${paths.slice(0, MOST_PATHS_SHOWN).map(printablePath).join(", ")}${more}]`
    : "";
}
