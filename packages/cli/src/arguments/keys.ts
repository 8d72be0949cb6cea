import type { Command } from "commander";
import { type Finish, json } from "./common.ts";

const commands = () => import("../commands/keys.ts");

export function addKeyCommands(program: Command, finish: Finish): void {
  const keys = program.command("keys").description("make, list and revoke the API keys of tenants");
  keys
    .command("create <tenant>")
    .description("make a key and print it, this once")
    .option("--name <text>", "what it is for")
    .option("--scopes <a,b>", "of read, write, setup, routing and admin (default: read,write)")
    .option("--days <n>", "end it after this long")
    .addOption(json("the key"))
    .action(async (tenant, flags) => finish((await commands()).create(tenant, flags)));
  keys
    .command("list [tenant]")
    .description("list the keys, without their secrets")
    .addOption(json("the keys"))
    .action(async (tenant, flags) => finish((await commands()).list(tenant, flags)));
  keys
    .command("revoke <id-or-key>")
    .description("end a key, its browser sessions and its open streams")
    .action(async (id) => finish((await commands()).revoke(id)));
}
