import { type Command, Option } from "commander";
import { type Finish, json, positiveInteger, runId } from "./common.ts";

const runCommands = () => import("../commands/runs.ts");

const NEW_RUN_FLAGS = [
  ...["dir", "workspace", "git", "ref", "apply"],
  ...[
    "check",
    "setup",
    "protect",
    "changesTests",
    "policy",
    "verification",
    "plan",
    "cap",
    "approvePlan",
    "confidential",
    "file",
    "from",
    "outputSchema",
    "asOf",
    "authorize",
  ],
];

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

const model = (): Option => new Option("--model <provider/name>", "the model for every agent");
const withRequestFlags = (command: Command): Command =>
  command
    .option("--file <file>", "read the task from this file")
    .option("--dir <folder>", "the folder to work on (default: this one)")
    .addOption(new Option("--no-workspace", "send no files").conflicts("dir"))
    .addOption(new Option("--git <url>", "work on this https repository instead").conflicts(["dir", "workspace"]))
    .option("--ref <ref>", "its branch, tag or commit (default: its HEAD)")
    .option("--check <command>", "must exit 0 on the result; repeatable", collect)
    .option("--setup <command>", "installs dependencies, with network")
    .option("--protect <path>", "a file, folder or glob that must not change; repeatable", collect)
    .option("--changes-tests <why>", "let the run edit existing tests, for this reason")
    .option("--policy <preset>", "adaptive (the default), phased, gated, recursive, campaign, or your own")
    .option("--verification <tier>", "V0, V1, V2 or V3 (default: chosen by risk)")
    .option("--plan <file>", "skip planning and use this plan, in JSON, YAML, XML or JSONL")
    .option("--cap <name=number>", "a limit such as usd, tokens, modelCalls, seconds or agents; repeatable", collect)
    .option("--output-schema <file>", "a JSON Schema that the result's output must be valid against")
    .option("--as-of <YYYY-MM-DD>", "let research use nothing published after this day")
    .option("--authorize <tool>", "let this MCP tool run without your approval; repeatable", collect)
    .option("--confidential", "use only the models in TUTTI_CONFIDENTIAL_MODELS")
    .addOption(model());

const SHOWN_FLAGS = ["json", "recording", "patch", "plan", "report", "export"];

/** `show` prints one thing. */
function shownAlone(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.conflicts(SHOWN_FLAGS.filter((name) => name !== option.attributeName()));
}

export function addRunCommands(program: Command, finish: Finish): void {
  const onRun = (name: string, description: string): Command =>
    program.command(name).description(description).argument("<id>", "the run", runId);

  withRequestFlags(program.command("run"))
    .description("work a task on a folder: the answer goes to stdout, progress to stderr")
    .argument("[task]", "what to do, or - to read it from stdin")
    .addOption(new Option("--apply", "change the folder if the run completes").conflicts(["git", "workspace"]))
    .addOption(
      new Option("--from <id>", "continue a finished run: with a new task, or to do what it left undone")
        .argParser(runId)
        .conflicts(["git", "workspace"]),
    )
    .option("--approve-plan", "let no plan start until you have approved it")
    .addOption(json())
    .addOption(new Option("--resume <id>", "go on with an interrupted run").argParser(runId).conflicts(NEW_RUN_FLAGS))
    .action(async (task, flags) => finish((await import("../commands/run.ts")).run(task, flags)));
  withRequestFlags(program.command("plan"))
    .description("print a task's plan without running it, to edit and pass to tutti run --plan")
    .argument("[task]", "what to do, or - to read it from stdin")
    .option("--format <format>", "text, json, yaml, xml, jsonl or mermaid", "text")
    .action(async (task, flags) => finish((await import("../commands/plan.ts")).plan(task, flags)));
  program
    .command("demo")
    .description("run the real services on an example, with recorded model replies")
    .addOption(json())
    .action(async (flags) => finish((await import("../commands/demo.ts")).demo(flags)));
  program
    .command("runs")
    .description("list runs, newest first")
    .option("--limit <count>", "how many", positiveInteger)
    .option("--cursor <cursor>", "where the last page ended")
    .addOption(json("the list"))
    .action(async (flags) => finish((await runCommands()).list(flags)));
  onRun("show", "print a run's answer and summary")
    .addOption(json())
    .option("--recording", "print its model replies, for --model replay/FILE")
    .addOption(shownAlone("--patch", "print its changes, as git apply takes them"))
    .addOption(shownAlone("--plan [format]", "print its plan: text, json, yaml, xml, jsonl or mermaid"))
    .addOption(shownAlone("--report [kind]", "print its policy's report, or: summary, items, dispatch, answer, plan"))
    .addOption(shownAlone("--export <name>", "print PLAN.md or PROGRESS.md"))
    .action(async (id, flags) => finish((await runCommands()).show(id, flags)));
  onRun("apply", "make a run's changes in a folder: all of them or none")
    .option("--dir <folder>", "the folder that the run worked on (default: this one)")
    .option("--partial", "apply a run that is only partial")
    .addOption(json("the outcome"))
    .action(async (id, flags) => finish((await import("../commands/apply.ts")).apply(id, flags)));
  onRun("watch", "follow a run to its end; Ctrl-C leaves it running")
    .addOption(json())
    .action(async (id, flags) => finish((await runCommands()).watch(id, flags)));
  onRun("cancel", "cancel a run")
    .addOption(json())
    .action(async (id, flags) => finish((await runCommands()).cancel(id, flags)));
  onRun("approve", "approve the plan or tool call that a run waits with; an interrupted run is resumed")
    .option("--call <approval>", "the tool call, as tutti show names it")
    .option("--reject", "send it back instead")
    .option("--reason <text>", "what to change; with an approval, a constraint on the work")
    .addOption(model())
    .addOption(json())
    .action(async (id, flags) => finish((await runCommands()).approve(id, flags)));
  onRun("reply", "answer a run's question, or steer it; an interrupted run is resumed")
    .argument("<text>", "the message, or - to read it from stdin")
    .addOption(model())
    .addOption(json())
    .action(async (id, text, flags) => finish((await runCommands()).reply(id, text, flags)));
}
