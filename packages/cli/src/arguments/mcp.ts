import type { Command } from "commander";
import type { Finish } from "./common.ts";

export function addMcpCommand(program: Command, finish: Finish): void {
  program
    .command("mcp")
    .description("let a coding assistant hand tasks to Tutti: an MCP server on stdio")
    .option("--dir <folder>", "the project, if it is not the current folder")
    .action(async (flags) => finish((await import("../commands/mcp.ts")).mcp(flags)));
}
