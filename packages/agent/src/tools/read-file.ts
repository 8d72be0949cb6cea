import { posix } from "node:path";
import { count, filledText, LIMITS } from "@tutti/contract";
import { redact } from "@tutti/shared";
import { head, plural, someOf } from "@tutti/shared/protocol";
import { z } from "zod";
import { reportAttachment, TASK, TASK_ATTACHMENT } from "../brief/names.ts";
import { excerptsWithin } from "../context/gaps.ts";
import { type Recalled, recall } from "../context/history.ts";
import { type Excerpt, numberedLine } from "../loop/journal.ts";
import { type FileView, ONLY_BY_COMMAND, OUTSIDE_WORKSPACE } from "./file-view.ts";
import { defineTool, type Output, type Refusal, refusal, type Tool, type ToolContext } from "./tool.ts";

const PAGE_LINES = 500;
const PAGE_CHARS = 32_000;

type Wanted = { offset?: number; limit?: number; column?: number };
type Reader = (path: string, wanted: Wanted, context: ToolContext) => Promise<Output | Refusal>;

const reader = (description: string, readOther: Reader): Tool =>
  defineTool({
    name: "read_file",
    description,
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
    async run({ path, ...wanted }, context) {
      const recalled = await recall(context, path);
      if (recalled) return recalledPage(path, recalled, wanted);
      const attached = await context.files.attachment(path);
      return attached === undefined ? readOther(path, wanted, context) : attachedPage(path, attached, wanted);
    },
  });

export const readFile = reader(
  `Reads a text file, with line numbers, ${PAGE_LINES} lines at a time unless you set a limit.`,
  async (typed, wanted, { files }) => {
    const refuse = (reason: string, data?: string): Refusal => ({ ...refusal(typed, reason), data });
    const path = files.resolve(typed);
    if (path === undefined) return refuse(OUTSIDE_WORKSPACE);
    // The scope is asked first, so that the refusal does not tell whether the file exists.
    if (!files.allows(path))
      return refuse("That is outside your package's scope. If you need it, say so in your report.");
    const content = await files.tree?.readText(path);
    if (!content) return whyMissing(path, files);
    if (content.kind === "binary") return refuse(`That is a binary file of ${plural(content.size, "byte")}.`);
    if (content.kind === "link") return refuse("That is a symbolic link, to the path above.", content.target);
    const read = page(path, content.text, wanted);
    const warns = read.kind === "output" && content.isUtf16 && files.canWrite;
    return warns ? { ...read, remark: `${read.remark} ${ONLY_BY_COMMAND}` } : read;
  },
);

/** For an agent that may read no file of the workspace. */
export const readHistory = reader("Reads a text that was hidden or cut short, by its name.", async (path) =>
  refusal(path, "You can read only the texts that you have been given a name for, which starts with @."),
);

/** Secrets go first, since one that a page cut in two would not be known for one. */
export const linesToShow = (text: string): string[] =>
  text === ""
    ? []
    : redact(text)
        .replace(/\r?\n$/, "")
        .split(/\r?\n/);

export function page(path: string, text: string, wanted: Wanted): Output | Refusal {
  const taken = take(path, linesToShow(text), wanted);
  if (taken.kind === "refusal") return taken;
  const data = taken.shown.map((line, index) => numberedLine(taken.page.line + index, line)).join("\n");
  const excerpts = [{ source: path, start: 0, end: data.length, form: "numbered" as const }];
  return {
    kind: "output",
    target: path,
    data,
    remark: taken.remark,
    page: { ...taken.page, isNumbered: true },
    excerpts,
  };
}

/** A report or the task is cited by its own name, however it was read. */
function attachedPage(name: string, text: string, wanted: Wanted): Output | Refusal {
  const read = page(name, text, wanted);
  const reports = reportAttachment("");
  const original: Pick<Excerpt, "source" | "of"> | false = name.startsWith(reports)
    ? { source: name.slice(reports.length), of: "report" }
    : name === TASK_ATTACHMENT && { source: TASK, of: "words" };
  const excerpts = read.excerpts?.flatMap((excerpt) => (original ? [excerpt, { ...excerpt, ...original }] : excerpt));
  return { ...read, excerpts };
}

/** It has no line numbers, which could be taken for those of a file that it shows. */
function recalledPage(name: string, { text, excerpts }: Recalled, wanted: Wanted): Output | Refusal {
  const lines = text === "" ? [] : text.split("\n");
  const taken = take(name, lines, wanted);
  if (taken.kind === "refusal") return taken;
  const { line, column } = taken.page;
  const data = taken.shown.join("\n");
  const skipped = Math.min(column - 1, lines[line - 1]?.length ?? 0);
  const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, skipped);
  const within = excerptsWithin(text, excerpts, [start, start + data.length]);
  return {
    kind: "output",
    target: name,
    data,
    remark: taken.remark,
    page: taken.page,
    excerpts: within,
    isRecalled: true,
  };
}

type Taken = { kind: "lines"; shown: string[]; remark: string; page: NonNullable<Output["page"]> };

function take(path: string, lines: string[], wanted: Wanted): Taken | Refusal {
  const [first, limit, column] = [wanted.offset || 1, wanted.limit || PAGE_LINES, wanted.column || 1];
  if (first > Math.max(lines.length, 1)) return refusal(path, `The file has only ${plural(lines.length, "line")}.`);
  const shown: string[] = [];
  let room = PAGE_CHARS;
  let onward = "";
  for (const whole of lines.slice(first - 1, first - 1 + limit)) {
    const line = shown.length === 0 ? whole.slice(column - 1).toWellFormed() : whole;
    if (line.length > room && shown.length > 0) break;
    const part = head(line, room);
    if (part !== line) onward = ` It has ${whole.length} characters: go on with column ${column + part.length}.`;
    room -= numberedLine(first + shown.length, part).length;
    shown.push(part);
  }
  const last = first + shown.length - 1;
  if (last < lines.length && shown.length !== wanted.limit) onward ||= ` Go on with offset ${last + 1}.`;
  const remark = lines.length === 0 ? "The file is empty." : `Lines ${first}-${last} of ${lines.length}.${onward}`;
  return { kind: "lines", shown, remark, page: { path, line: first, column, lines: lines.length } };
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
