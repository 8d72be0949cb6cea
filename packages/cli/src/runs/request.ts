import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { ProblemError } from "@tutti/client";
import { InputError, LIMITS, parseInput, RunRequest } from "@tutti/contract";
import { number } from "../terminal/wording.ts";

export type RequestFlags = {
  policy?: string;
  verification?: string;
  approvePlan?: boolean;
  confidential?: boolean;
  plan?: string;
  cap?: string[];
  git?: string;
  ref?: string;
  check?: string[];
  setup?: string;
  protect?: string[];
  changesTests?: string;
  from?: string;
  file?: string;
  outputSchema?: string;
  asOf?: string;
  authorize?: string[];
};

const FLAG_OF_FIELD = new Map([
  ["model", "--model"],
  ["dataSensitivity", "--confidential"],
  ["checks", "--check"],
  ["setup", "--setup"],
  ["protect", "--protect"],
  ["from", "--from"],
  ["outputSchema", "--output-schema"],
  ["asOf", "--as-of"],
  ["authorize", "--authorize"],
  ["changesTests", "--changes-tests"],
]);

/** The request that the flags describe, checked as far as it can be without a conductor. A folder is added later. */
export async function readRequest(task: string | undefined, flags: RequestFlags): Promise<RunRequest> {
  const { policy: preset, verification, plan, cap, git, ref, check: checks, setup, protect, changesTests } = flags;
  const { approvePlan, confidential, from, outputSchema, asOf, authorize } = flags;
  if (ref !== undefined && git === undefined) throw InputError.at("--ref", "needs --git");
  const request = {
    task: await readTask(task, flags),
    from,
    asOf,
    authorize,
    outputSchema: outputSchema === undefined ? undefined : await readSchema(outputSchema),
    plan: plan === undefined ? undefined : await readPlan(plan),
    policy: (preset ?? verification ?? approvePlan) === undefined ? undefined : { preset, verification, approvePlan },
    dataSensitivity: confidential ? "confidential" : undefined,
    caps: cap && Object.fromEntries(cap.map(parseCap)),
    workspace: git === undefined ? undefined : { git, ref },
    checks,
    setup,
    protect,
    changesTests,
  };
  try {
    return parseInput(RunRequest, request);
  } catch (error) {
    throw inTermsOfFlags(error, flags);
  }
}

async function readTask(task: string | undefined, { file, from }: RequestFlags): Promise<string | undefined> {
  if (file !== undefined && task !== undefined) throw InputError.at("--file", "holds the task, so give no other");
  if (file !== undefined) return readText(createReadStream(file), `--file ${file}`, LIMITS.taskChars);
  if (task !== undefined) return readArgument(task, LIMITS.taskChars);
  if (from === undefined) throw InputError.at("task", 'is missing. For example: tutti run "explain this project"');
  return undefined;
}

/** The text itself, or standard input for `-`. */
export async function readArgument(text: string, mostCharacters: number): Promise<string> {
  return text === "-" ? readText(process.stdin, "standard input", mostCharacters) : text;
}

const readPlan = (path: string): Promise<string> =>
  readText(createReadStream(path), `--plan ${path}`, LIMITS.requestBytes);

async function readSchema(path: string): Promise<unknown> {
  const name = `--output-schema ${path}`;
  const text = await readText(createReadStream(path), name, LIMITS.longTextChars);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw InputError.at(name, `is not JSON: ${(error as Error).message}`);
  }
}

async function readText(source: Readable, name: string, mostCharacters: number): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  try {
    for await (const bytes of source) {
      text += decoder.decode(bytes, { stream: true });
      if (text.length > mostCharacters) throw new Error(`it has more than ${number(mostCharacters)} characters`);
    }
    return text + decoder.decode();
  } catch (error) {
    throw InputError.at(name, `cannot be read: ${(error as Error).message}`);
  }
}

function parseCap(cap: string): [name: string, value: number] {
  const [, name, value] = /^([^=]+)=(\d*\.?\d+)$/.exec(cap) ?? [];
  if (!name) throw InputError.at(`--cap ${cap}`, "must be NAME=NUMBER, such as usd=2 or modelCalls=50");
  return [name, Number(value)];
}

/** The person typed flags, not the fields of a request, so a refusal should name those. */
export function inTermsOfFlags(error: unknown, { plan, git }: RequestFlags): unknown {
  if (!(error instanceof InputError || error instanceof ProblemError) || error.errors.length === 0) return error;
  const flagOf = (field: string): string => {
    const [, name = "", rest = ""] = /^(\w+)\.?(.*)$/s.exec(field) ?? [];
    if (name === "plan") return `--plan ${plan}${rest && `: ${rest}`}`;
    if (name === "caps") return `--cap ${rest}`.trim();
    if (name === "policy") return rest === "verification" ? "--verification" : "--policy";
    if (name === "workspace" && git !== undefined) return rest === "ref" ? "--ref" : "--git";
    return FLAG_OF_FIELD.get(name) ?? field;
  };
  return new InputError(
    error.code,
    error.errors.map(({ field, message }) => ({ field: flagOf(field), message })),
  );
}
