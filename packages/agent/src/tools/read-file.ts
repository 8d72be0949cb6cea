import { posix } from "node:path";
import { count, filledText, LIMITS } from "@tutti/contract";
import { head, plural, someOf } from "@tutti/shared/protocol";
import { z } from "zod";
import { numberedLine } from "../loop/journal.ts";
import { type FileView, OUTSIDE_WORKSPACE } from "./file-view.ts";
import { defineTool, type Output, type Refusal, refusal } from "./tool.ts";

const PAGE_LINES = 500;
const PAGE_CHARS = 32_000;

export const readFile = defineTool({
  name: "read_file",
  description: `Reads a text file, with line numbers, ${PAGE_LINES} lines at a time unless you set a limit.`,
  input: z.object({
    path: filledText(LIMITS.pathChars),
    offset: count.optional(),
    limit: count.optional(),
    column: count.optional(),
  }),
  offers: {
    path: "",
    offset: "The first line, from 1",
    limit: "How many lines",
    column: "Where to start in a very long first line",
  },
  async run({ path: typed, ...wanted }, { files }) {
    const refuse = (reason: string, data?: string): Refusal => ({ ...refusal(typed, reason), data });
    const attached = await files.attachment(typed);
    if (attached !== undefined) return page(typed, attached, wanted);

    const path = files.resolve(typed);
    if (path === undefined) return refuse(OUTSIDE_WORKSPACE);
    // The scope is asked first, so that the refusal does not tell whether the file exists.
    if (!files.allows(path))
      return refuse("That is outside your package's scope. If you need it, say so in your report.");
    const content = await files.tree?.readText(path);
    if (!content) return whyMissing(path, files);
    if (content.kind === "binary") return refuse(`That is a binary file of ${plural(content.size, "byte")}.`);
    if (content.kind === "link") return refuse("That is a symbolic link, to the path above.", content.target);
    return page(path, content.text, wanted);
  },
});

export function page(
  path: string,
  text: string,
  wanted: { offset?: number; limit?: number; column?: number },
): Output | Refusal {
  const [first, limit, column] = [wanted.offset || 1, wanted.limit || PAGE_LINES, wanted.column || 1];
  const lines = text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
  if (first > Math.max(lines.length, 1)) {
    return { kind: "refusal", target: path, reason: `The file has only ${plural(lines.length, "line")}.` };
  }
  const shown: string[] = [];
  let room = PAGE_CHARS;
  let onward = "";
  for (const whole of lines.slice(first - 1, first - 1 + limit)) {
    const line = shown.length === 0 ? whole.slice(column - 1).toWellFormed() : whole;
    if (line.length > room && shown.length > 0) break;
    const part = head(line, room);
    if (part !== line) onward = ` It has ${whole.length} characters: go on with column ${column + part.length}.`;
    const numbered = numberedLine(first + shown.length, part);
    shown.push(numbered);
    room -= numbered.length;
  }
  const last = first + shown.length - 1;
  if (last < lines.length && shown.length !== wanted.limit) onward ||= ` Go on with offset ${last + 1}.`;
  const remark = lines.length === 0 ? "The file is empty." : `Lines ${first}-${last} of ${lines.length}.${onward}`;
  const data = shown.join("\n");
  const excerpts = [{ source: path, start: 0, end: data.length, form: "numbered" as const }];
  return { kind: "output", target: path, data, remark, excerpts };
}

function whyMissing(path: string, { paths }: FileView): Refusal {
  if (path === "" || paths.some((file) => file.startsWith(`${path}/`)))
    return refusal(path, "That is a folder. Use list_files.");
  const name = posix.basename(path).toLowerCase();
  const data = someOf(
    paths.filter((file) => posix.basename(file).toLowerCase() === name),
    5,
  );
  return { ...refusal(path, `There is no such file.${data && " Those above have its name."}`), data, absent: true };
}
