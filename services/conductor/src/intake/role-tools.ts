import { workingToolsOf } from "@tutti/agent";
import type { WorkerRole } from "@tutti/shared/protocol";

/** An orchestrator is never chosen by its tools, only by `extends`. */
const LEAST_FIRST = ["scout", "specialist", "explorer", "builder"] as const;

const OTHER_NAMES = new Map([
  ["read", "read_file"],
  ["notebookread", "read_file"],
  ["grep", "search"],
  ["glob", "list_files"],
  ["ls", "list_files"],
  ["bash", "run_command"],
  ["edit", "edit_file"],
  ["multiedit", "edit_file"],
  ["notebookedit", "edit_file"],
  ["write", "write_file"],
  ["webfetch", "fetch_url"],
  ["websearch", "web_search"],
]);

export { workingToolsOf };

export const isWebTool = (tool: string): boolean => workingToolsOf("scout").includes(tool);
export const ALL_TOOLS = [...workingToolsOf("builder"), ...workingToolsOf("scout")];

/** The entries of a list, however it is punctuated. `Bash(git diff:*)` is one entry. */
export const entriesOf = (list: string | string[]): string[] =>
  [list]
    .flat()
    .join(",")
    .match(/(?:[\w*][\w*.-]*)(?:[ \t]*\([^)]*\)?)?/g) ?? [];

/** Nothing for a tool that we lack, or for one limited to some arguments: granting it whole would widen it. */
export function toolsNamed(entry: string): string[] {
  const name = entry.toLowerCase();
  return name === "*" ? ALL_TOOLS : ALL_TOOLS.filter((tool) => tool === (OTHER_NAMES.get(name) ?? name));
}

/** A ban on some of a tool's arguments takes the whole tool away. */
export const toolsBannedBy = (entry: string): string[] => toolsNamed(entry.replace(/[ \t]*\(.*/s, ""));

/** No role has both the workspace and the web, so one that asks for both keeps the workspace. */
export function leastRoleWith(tools: string[]): WorkerRole {
  const local = tools.filter((tool) => !isWebTool(tool));
  return LEAST_FIRST.find((role) => local.every((tool) => workingToolsOf(role).includes(tool))) ?? "builder";
}
