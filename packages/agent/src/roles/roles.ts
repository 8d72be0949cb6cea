import type { Role } from "@tutti/shared/protocol";
import { listFiles } from "../tools/list-files.ts";
import { readFile } from "../tools/read-file.ts";
import { runCommand } from "../tools/run-command.ts";
import { search } from "../tools/search.ts";
import {
  askUser,
  followUp,
  submitAnswer,
  submitBuildReport,
  submitPlan,
  submitReport,
  submitVerdict,
  wait,
} from "../tools/submissions.ts";
import type { Tool } from "../tools/tool.ts";
import { editFile, writeFile } from "../tools/write-tools.ts";
import builder from "./builder.md";
import data from "./data.md";
import evidence from "./evidence.md";
import explorer from "./explorer.md";
import lead from "./lead.md";
import scout from "./scout.md";
import specialist from "./specialist.md";
import verifier from "./verifier.md";

export type RoleDefinition = {
  prompt: string;
  readsFiles?: true;
  runsCommands?: true;
  writesFiles?: true;
  /** The tools that end an assignment. The first is the one to remind the agent of. */
  submissions: [Tool, ...Tool[]];
};

const prompt = (...parts: string[]): string => parts.map((part) => part.trim()).join("\n\n");

export const ROLES: Record<Role, RoleDefinition> = {
  lead: {
    prompt: prompt(lead, evidence, data),
    readsFiles: true,
    submissions: [submitAnswer, submitPlan, followUp, wait, askUser],
  },
  explorer: {
    prompt: prompt(explorer, evidence, data),
    readsFiles: true,
    runsCommands: true,
    submissions: [submitReport],
  },
  specialist: { prompt: prompt(specialist, evidence, data), readsFiles: true, submissions: [submitReport] },
  builder: {
    prompt: prompt(builder, data),
    readsFiles: true,
    runsCommands: true,
    writesFiles: true,
    submissions: [submitBuildReport],
  },
  scout: { prompt: prompt(scout, evidence, data), submissions: [submitReport] },
  verifier: { prompt: prompt(verifier, data), readsFiles: true, runsCommands: true, submissions: [submitVerdict] },
};

/** The one list of what an agent is offered and of what it may call. */
export function toolsOf(role: Role, has: { workspace: boolean; attachments: boolean }): Tool[] {
  const { readsFiles, runsCommands, writesFiles, submissions } = ROLES[role];
  if (!readsFiles || !has.workspace) return has.attachments ? [readFile, ...submissions] : submissions;
  const acting = [...(writesFiles ? [editFile, writeFile] : []), ...(runsCommands ? [runCommand] : [])];
  return [readFile, listFiles, search, ...acting, ...submissions];
}
