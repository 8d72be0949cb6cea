import { type Command, Option } from "commander";
import { type Finish, json } from "./common.ts";

const serviceCommands = () => import("../commands/service.ts");

const commaList = (value: string): string[] => value.split(",").map((item) => item.trim());
const withAddress = (command: Command): Command =>
  command
    .option("--host <host>", "listen here (TUTTI_HOST)")
    .option("--port <port>", "0 for any free one (TUTTI_PORT)");

export function addServiceCommands(program: Command, finish: Finish): void {
  withAddress(program.command("up"))
    .description("keep Redis, a conductor, a worker and a verifier running")
    .action(async (flags) => finish((await import("../commands/up.ts")).up(flags)));
  program
    .command("mcp")
    .description("let a coding assistant hand tasks to Tutti: an MCP server on stdio")
    .option("--dir <folder>", "the project, if it is not the current folder")
    .action(async (flags) => finish((await import("../commands/mcp.ts")).mcp(flags)));
  program
    .command("dashboard [run]")
    .description("print a link that signs a browser in to the dashboard")
    .action(async (run) => finish((await import("../commands/dashboard.ts")).dashboard(run)));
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
  program
    .command("doctor")
    .description("see whether all that a run needs works, and how to mend what does not")
    .addOption(
      new Option("--calls <size>", "how far to try models, search and MCP servers; full fills each model's window once")
        .choices(["none", "small", "full"])
        .default("small"),
    )
    .addOption(json("the findings"))
    .action(async (flags) => finish((await import("../commands/doctor.ts")).doctor(flags)));

  // The processes of the embedded stack.
  program
    .command("supervised <service> <home>", { hidden: true })
    .action(async (name) => finish((await serviceCommands()).supervised(name)));
  program
    .command("keep-redis <program> <home> <sockets>", { hidden: true })
    .action(async (server, home, sockets) =>
      (await import("../stack/keeper.ts")).keepRedis({ program: server, home, sockets }),
    );
}
