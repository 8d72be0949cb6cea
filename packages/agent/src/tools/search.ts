import { LIMITS, text } from "@tutti/contract";
import { plural } from "@tutti/shared/protocol";
import type { SearchMatch } from "@tutti/workspace";
import { z } from "zod";
import { type Excerpt, numberedLine } from "../loop/journal.ts";
import { OUTSIDE_WORKSPACE, printablePath } from "./file-view.ts";
import { nearMiss, pathsMatching } from "./list-files.ts";
import { defineTool, refusal } from "./tool.ts";

const MOST_MATCHES = 80;
const MOST_FILES_NOT_SHOWN = 40;

export const search = defineTool({
  name: "search",
  description: "Finds the lines that match a regular expression. A pattern with no capital letter ignores case.",
  input: z.object({ pattern: text(LIMITS.shortTextChars).min(1), path: text(LIMITS.pathChars).optional() }),
  offers: { pattern: "", path: "A file, folder or glob to search in" },
  async run({ pattern, path = "." }, { files, signal }) {
    const paths = pathsMatching(path, files);
    if (!paths) return refusal(pattern, OUTSIDE_WORKSPACE);
    const searched = { kind: "output", target: pattern, within: paths === files.paths ? undefined : path } as const;
    const scope = files.isScoped ? " in your scope" : "";
    if (!files.tree || paths.length === 0)
      return refusal(pattern, `No file${scope} matches that path, so none was searched.${nearMiss(path, files)}`);

    const found = await files.tree.search({ pattern, paths, maxMatches: MOST_MATCHES }, signal);
    if ("error" in found) return refusal(pattern, found.error);
    const { matches, counts } = found;
    if (counts.size === 0) {
      return { ...searched, remark: `No match in ${plural(paths.length, "file")}${scope}.` };
    }
    const total = [...counts.values()].reduce((sum, lines) => sum + lines, 0);
    const remark = [
      `${plural(total, "matching line")} in ${plural(counts.size, "file")}${scope}.`,
      total > matches.length && `The first ${matches.length} are shown; search one path to see the rest.`,
      matches.some(({ column }) => column) && "A long line shows its first match only; read_file takes its column.",
    ];
    const { data, excerpts } = groupedByFile(matches);
    const rest = filesNotShown(counts, excerpts.length);
    return { ...searched, remark: remark.filter(Boolean).join(" "), data: data + rest, excerpts };
  },
});

function groupedByFile(matches: readonly SearchMatch[]): { data: string; excerpts: Excerpt[] } {
  const excerpts: Excerpt[] = [];
  let data = "";
  for (const { path, line, text, column } of matches) {
    let excerpt = excerpts.at(-1);
    if (excerpt?.source !== path) {
      data += `${printablePath(path)}\n`;
      excerpt = { source: path, start: data.length, end: data.length, form: "numbered" };
      excerpts.push(excerpt);
    }
    data += numberedLine(line, `${text.trimStart()}${column ? ` [column ${column}]` : ""}`);
    excerpt.end = data.length;
    data += "\n";
  }
  return { data: data.slice(0, -1), excerpts };
}

function filesNotShown(counts: Map<string, number>, filesShown: number): string {
  const next = [...counts].slice(filesShown, filesShown + MOST_FILES_NOT_SHOWN);
  if (next.length === 0) return "";
  return `\n\nAlso in: ${next.map(([path, lines]) => `${printablePath(path)} (${lines})`).join(", ")}`;
}
