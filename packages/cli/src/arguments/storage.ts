import type { Command } from "commander";
import type { Finish } from "./common.ts";

export function addStorageCommands(_program: Command, _finish: Finish): void {}
