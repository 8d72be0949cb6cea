import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { EXIT, type ExitCode } from "./exit.ts";
import { installedPath } from "./installation.ts";
import { print, say } from "./terminal/output.ts";

// Each command's code is loaded when it runs, which keeps `--help` and every child process quick to start.
const runCommands = () => import("./commands/runs.ts");
const serviceCommands = () => import("./commands/service.ts");

const EXAMPLES = `
Examples:
  tutti demo                                    see a recorded run; needs no model
  tutti run "explain how retries work here"     ask about the current folder
  tutti run "fix the tests" --check "npm test"  end in a checked patch, for tutti apply
  tutti up                                      keep a stack running, with its HTTP API

Set TUTTI_MODEL to provider/name, and that provider's key, before a real task.`;

const RUN_EXAMPLES = `
Examples:
  tutti run "explain how retries work here"
  tutti run "fix the failing tests" --check "npm test" --apply
  tutti run --dir ../api --verification V2 --cap usd=2 "find what is wrong in src/auth"
  tutti run --no-workspace --model ollama/qwen3 "compare leases with locks"
  tutti run - --json < task.md
  tutti run --resume RUN_ID

Exit codes: 0 completed, 1 failed or cancelled, 2 bad usage, 3 partial, 4 waiting for a reply.`;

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
  ],
];

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
const commaList = (value: string): string[] => value.split(",").map((item) => item.trim());

function positiveInteger(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(value);
}

function runId(value: string): string {
  if (!/^[\w-]+$/.test(value)) throw new InvalidArgumentError("It is not a run's id. `tutti runs` lists them.");
  return value;
}

const json = (what = "the run"): Option => new Option("--json", `print ${what} as JSON`);
const model = (): Option => new Option("--model <provider/name>", "the model for every agent");
const withAddress = (command: Command): Command =>
  command
    .option("--host <host>", "listen here (TUTTI_HOST)")
    .option("--port <port>", "0 for any free one (TUTTI_PORT)");

const withRequestFlags = (command: Command): Command =>
  command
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
    .option("--confidential", "use only the models in TUTTI_CONFIDENTIAL_MODELS")
    .addOption(model());

const SHOWN_FLAGS = ["json", "recording", "patch", "plan", "report", "export"];

/** `show` prints one thing. */
function shownAlone(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.conflicts(SHOWN_FLAGS.filter((name) => name !== option.attributeName()));
}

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
  addRunCommands(program, finish);
  addServiceCommands(program, finish);
  await program.parseAsync(args, { from: "user" });
  return code;
}

type Finish = (result: Promise<ExitCode>) => Promise<void>;

function addRunCommands(program: Command, finish: Finish): void {
  const onRun = (name: string, description: string): Command =>
    program.command(name).description(description).argument("<id>", "the run", runId);

  withRequestFlags(program.command("run"))
    .description("work a task on a folder: the answer goes to stdout, progress to stderr")
    .argument("[task]", "what to do, or - to read it from stdin")
    .addOption(new Option("--apply", "change the folder if the run completes").conflicts(["git", "workspace"]))
    .option("--approve-plan", "let no plan start until you have approved it")
    .addOption(json())
    .addOption(new Option("--resume <id>", "go on with an interrupted run").argParser(runId).conflicts(NEW_RUN_FLAGS))
    .addHelpText("after", RUN_EXAMPLES)
    .action(async (task, flags) => finish((await import("./commands/run.ts")).run(task, flags)));
  withRequestFlags(program.command("plan"))
    .description("print a task's plan without running it, to edit and pass to tutti run --plan")
    .argument("<task>", "what to do, or - to read it from stdin")
    .option("--format <format>", "text, json, yaml, xml, jsonl or mermaid", "text")
    .action(async (task, flags) => finish((await import("./commands/plan.ts")).plan(task, flags)));
  program
    .command("demo")
    .description("run the real services on an example, with recorded model replies")
    .addOption(json())
    .action(async (flags) => finish((await import("./commands/demo.ts")).demo(flags)));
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
    .action(async (id, flags) => finish((await import("./commands/apply.ts")).apply(id, flags)));
  onRun("watch", "follow a run to its end; Ctrl-C leaves it running")
    .addOption(json())
    .action(async (id, flags) => finish((await runCommands()).watch(id, flags)));
  onRun("cancel", "cancel a run")
    .addOption(json())
    .action(async (id, flags) => finish((await runCommands()).cancel(id, flags)));
  onRun("approve", "approve the plan that a run waits with; an interrupted run is resumed")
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

function addServiceCommands(program: Command, finish: Finish): void {
  withAddress(program.command("up"))
    .description("keep Redis, a conductor, a worker and a verifier running")
    .action(async (flags) => finish((await import("./commands/up.ts")).up(flags)));
  withAddress(program.command("conductor"))
    .description("serve the HTTP API and lead runs, in this process")
    .action(async (flags) => finish((await serviceCommands()).service("conductor", flags)));
  program
    .command("worker")
    .description("run work packages, in this process")
    .option("--roles <a,b>", "take only these roles' packages", commaList)
    .action(async (flags) => finish((await serviceCommands()).service("worker", flags)));
  program
    .command("verifier")
    .description("review answers, in this process")
    .action(async () => finish((await serviceCommands()).service("verifier", {})));

  // The processes of the embedded stack.
  program
    .command("supervised <service> <home>", { hidden: true })
    .action(async (name) => finish((await serviceCommands()).supervised(name)));
  program
    .command("keep-redis <program> <home> <sockets>", { hidden: true })
    .action(async (server, home, sockets) =>
      (await import("./stack/keeper.ts")).keepRedis({ program: server, home, sockets }),
    );
}
