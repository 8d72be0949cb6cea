import { basename } from "node:path/posix";
import { BaseRole, RoleName } from "@tutti/shared";
import type { NamedRole } from "@tutti/shared/protocol";
import { z } from "zod";
import { type Field, type FrontMatter, LineError, readFrontMatter } from "./front-matter.ts";
import {
  ALL_TOOLS,
  entriesOf,
  isWebTool,
  leastRoleWith,
  toolsBannedBy,
  toolsNamed,
  workingToolsOf,
} from "./role-tools.ts";

/** The lead is told of every role in every call, and real descriptions run on into pages of examples. */
const MOST_DESCRIPTION_CHARS = 300;

const Text = z.string("must be text");
const ToolList = z.union([z.string(), z.array(z.string())], "must be a list of tools");

/** `declaredName`: what a file that was skipped calls its role, if that could be read. */
export type AgentFile = { role?: NamedRole; declaredName?: string; warnings: string[] };

/** Never throws for what the file holds: a file that cannot be used gives a warning and no role. */
export function readAgentFile(path: string, text: string): AgentFile {
  const warnings: string[] = [];
  const warn = (line: number, message: string): void => void warnings.push(`${path}, line ${line}: ${message}`);
  try {
    const matter = readFrontMatter(text);
    if (!matter) return { warnings };
    if (matter.notYaml) {
      warn(matter.notYaml.line, `the front matter is not YAML (${matter.notYaml.cause}), so it was read line by line.`);
    }
    return { role: roleOf(basename(path).replace(/\.md$/i, ""), matter, warn), warnings };
  } catch (error) {
    if (!(error instanceof LineError)) throw error;
    warn(error.line, `${error.message}. The file was skipped.`);
    return { warnings, declaredName: /^name:[ \t"']*([\w.-]+)/im.exec(text)?.[1] };
  }
}

type Warn = (line: number, message: string) => void;

function roleOf(fileName: string, matter: FrontMatter, warn: Warn): NamedRole {
  const field = (key: string): Field | undefined => matter.fields.find((field) => field.key === key && field.value);
  const optional = <Value>(key: string, schema: z.ZodType<Value>): Value | undefined => {
    const found = field(key);
    return found && read(found, schema);
  };
  const name = read(field("name") ?? { key: "name", value: fileName, line: matter.line }, RoleName);
  const description = optional("description", Text)?.replace(/\s+/g, " ").trim();
  if (!description) throw new LineError(matter.line, "the front matter has no description");

  const asked = toolsAskedFor(matter, warn);
  const base = optional("extends", BaseRole) ?? leastRoleWith(asked.tools);
  const tools = workingToolsOf(base).filter((tool) => asked.tools.includes(tool));
  // Very many files list the web beside the workspace, and a warning for each would be in every run's result.
  const beyond = asked.tools.filter((tool) => !tools.includes(tool) && !isWebTool(tool));
  if (asked.line && beyond.length > 0) warn(asked.line, `a file cannot give a ${base} ${beyond.join(", ")}.`);

  const model = optional("tier", Text) ?? optional("model", Text);
  return {
    name,
    base,
    description: shortened(description),
    ...(matter.body && { prompt: matter.body }),
    tools,
    ...(model && { tier: /opus|^strong$/i.test(model) ? "strong" : "fast" }),
  };
}

/** A file with no list asks for every tool. One with several gets only what all of them allow. */
function toolsAskedFor({ fields, notYaml }: FrontMatter, warn: Warn): { tools: string[]; line?: number } {
  const listed = (field: Field): string[] => entriesOf(read(field, ToolList));
  const lists = fields.filter(({ key }) => key === "tools" || key === "allowedtools");
  const allowed = lists.map((list) => listed(list).flatMap(toolsNamed));
  if (notYaml && lists.length === 0) {
    warn(notYaml.line, "no list of tools could be made out, so the role only reads.");
    allowed.push(workingToolsOf("specialist"));
  }
  // Claude Code's plan mode changes nothing.
  if (fields.some((field) => field.key === "permissionmode" && /^plan$/i.test(read(field, Text))))
    allowed.push([...workingToolsOf("explorer"), ...workingToolsOf("scout")]);
  const banned = fields
    .filter(({ key }) => key === "disallowedtools")
    .flatMap((list) => listed(list).flatMap(toolsBannedBy));
  const isKept = (tool: string): boolean => allowed.every((list) => list.includes(tool)) && !banned.includes(tool);
  return { tools: ALL_TOOLS.filter(isKept), line: lists[0]?.line };
}

function read<Value>({ key, value, line }: Field, schema: z.ZodType<Value>): Value {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new LineError(line, `its ${key} ${parsed.error.issues[0]?.message}`);
}

const shortened = (text: string): string =>
  text.length > MOST_DESCRIPTION_CHARS ? `${text.slice(0, MOST_DESCRIPTION_CHARS - 1).toWellFormed()}…` : text;
