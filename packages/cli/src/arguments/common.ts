import { InvalidArgumentError, Option } from "commander";
import type { ExitCode } from "../exit.ts";

export function positiveInteger(value: string): number {
  if (!/^[1-9]\d*$/.test(value)) throw new InvalidArgumentError("It must be a whole number above 0.");
  return Number(value);
}

export function runId(value: string): string {
  if (!/^[\w-]+$/.test(value)) throw new InvalidArgumentError("It is not a run's id. `tutti runs` lists them.");
  return value;
}

export const json = (what = "the run"): Option => new Option("--json", `print ${what} as JSON`);

export type Finish = (result: Promise<ExitCode>) => Promise<void>;
