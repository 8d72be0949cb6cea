import { posix } from "node:path";
import { LIMITS, text } from "@tutti/contract";
import { plural, someOf } from "@tutti/shared/protocol";
import { pathMatcher } from "@tutti/workspace";
import { z } from "zod";
import { type FileView, OUTSIDE_WORKSPACE, printablePath } from "./file-view.ts";
import { defineTool, refusal } from "./tool.ts";

const MOST_ENTRIES = 200;

export const listFiles = defineTool({
  name: "list_files",
  description: "Lists files, with their sizes.",
  input: z.object({ pattern: text(LIMITS.pathChars).optional() }),
  offers: { pattern: "A folder, or a glob such as **/*.ts" },
  run({ pattern = "." }, { files }) {
    const paths = pathsMatching(pattern, files);
    if (!paths) return refusal(pattern, OUTSIDE_WORKSPACE);
    const within = files.isScoped ? " in your scope" : "";
    if (paths.length === 0)
      return { kind: "output", target: pattern, remark: `No file${within} matches.${nearMiss(pattern, files)}` };
    const advice = paths.length > MOST_ENTRIES ? ", too many to name. Narrow the pattern to see more" : "";
    const remark = `${plural(paths.length, "file")}${within}${advice}.`;
    return { kind: "output", target: pattern, data: listing(paths, files, MOST_ENTRIES), remark };
  },
});

/** As in a .gitignore, a glob with no slash in it matches at any depth. Undefined when it leaves the workspace. */
export function pathsMatching(typed: string, files: FileView): readonly string[] | undefined {
  const pattern = files.resolve(typed);
  if (pattern === undefined) return undefined;
  if (pattern === "") return files.paths;
  const atAnyDepth = pattern.includes("*") && !pattern.includes("/");
  return files.paths.filter(pathMatcher(atAnyDepth ? [pattern, `**/${pattern}`] : [pattern]));
}

/** For a glob that matches nothing: what kinds of file its folder does hold. */
export function nearMiss(pattern: string, files: FileView): string {
  const folder = pattern.replace(/[^/]*[*{].*/s, "");
  const inside = folder === pattern ? [] : (pathsMatching(folder, files) ?? []);
  const kinds = [...new Set(inside.map((path) => posix.extname(path)))].filter((kind) => /^\.\w{1,10}$/.test(kind));
  return kinds.length > 0 ? ` The files in that folder end in ${someOf(kinds)}.` : "";
}

/** Every file if they fit. Otherwise the deepest view that does, with folders standing for what is in them. */
export function listing(paths: readonly string[], { tree }: FileView, most: number): string {
  let entries = paths.length <= most ? new Map(paths.map((path) => [path, 1])) : foldedAt(paths, 1);
  for (let depth = 2; entries.size < paths.length; depth++) {
    const deeper = foldedAt(paths, depth);
    if (deeper.size > most && entries.size > 1) break;
    entries = deeper;
  }
  const lines = [...entries].slice(0, most).map(([entry, count]) => {
    const size = entry.endsWith("/") ? plural(count, "file") : `${Math.ceil((tree?.sizeOf(entry) ?? 0) / 1000)} KB`;
    return `${printablePath(entry)} (${size})`;
  });
  if (entries.size > most) lines.push(`and ${entries.size - most} more`);
  return lines.join("\n");
}

function foldedAt(paths: readonly string[], depth: number): Map<string, number> {
  const entries = new Map<string, number>();
  for (const path of paths) {
    const parts = path.split("/", depth + 1);
    const entry = parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : path;
    entries.set(entry, (entries.get(entry) ?? 0) + 1);
  }
  return entries;
}
