import { filledText, LIMITS, text } from "@tutti/contract";
import { redact } from "@tutti/shared";
import { plural } from "@tutti/shared/protocol";
import { ignoreRulesOf, type Tree } from "@tutti/workspace";
import { z } from "zod";
import { type FileView, ONLY_BY_COMMAND, OUTSIDE_WORKSPACE } from "./file-view.ts";
import { page } from "./read-file.ts";
import { inStyleOf, likeliestPlace, replaceOnce } from "./text-edit.ts";
import { defineTool, refusal, type ToolOutput } from "./tool.ts";

const Path = filledText(LIMITS.pathChars);
const Content = text(LIMITS.fileBytes);
const CONTEXT_LINES = 3;
const MOST_LINES_SHOWN = 40;

export const writeFile = defineTool({
  name: "write_file",
  description: "Creates a file, or replaces all of one. To delete or move a file, run a command.",
  input: z.object({ path: Path, content: Content }),
  offers: { path: "", content: "" },
  async run({ path: typed, content }, { files }) {
    const target = await openForWriting(typed, files);
    if ("kind" in target) return target;
    const current = utf8.decode(target.bytes);
    if (content.includes("[secret]") && redact(current) !== current)
      return refusal(
        target.path,
        "Nothing was changed: [secret] stands for a value that would be lost. Use edit_file.",
      );
    const bytes = target.bytes ? inStyleOf(target.bytes, content) : Buffer.from(content);
    const remark = `${target.bytes ? "Replaced" : "Created"}.`;
    return { kind: "output", target: target.path, remark, edits: await save(target, bytes) };
  },
});

export const editFile = defineTool({
  name: "edit_file",
  description: "Replaces one piece of a file. Several edits in one turn are made in order.",
  input: z.object({ path: Path, old: Content.min(1), new: Content }),
  offers: { path: "", old: "Text that is in the file exactly once, without line numbers", new: "" },
  async run({ path: typed, old, new: replacement }, { files }) {
    const target = await openForWriting(typed, files);
    if ("kind" in target) return target;
    const { path, bytes } = target;
    if (!bytes) return refusal(path, "There is no such file. Create it with write_file.");
    if (old === replacement) return refusal(path, "old and new are the same, so nothing was changed.");

    const edited = replaceOnce(bytes, old, replacement);
    if (edited.kind === "ambiguous") {
      const lines = edited.firstLines.join(", ");
      return refusal(
        path,
        `Nothing was changed: old is there more than once, at lines ${lines}. Include more of the text around it.`,
      );
    }
    if (edited.kind === "absent") {
      const current = utf8.decode(bytes);
      const { data, excerpts } = around(path, current, likeliestPlace(current, old), old.split("\n").length);
      return {
        ...refusal(path, "Nothing was changed: old is not in the file. Above is what comes closest; mind the spacing."),
        data,
        excerpts,
      };
    }
    const { data, excerpts } = around(path, utf8.decode(edited.bytes), edited.firstLine, edited.lines);
    const remark = `Edited: ${plural(edited.lines, "line")} from line ${edited.firstLine}.`;
    return { kind: "output", target: path, data, excerpts, remark, edits: await save(target, edited.bytes) };
  },
});

const utf8 = new TextDecoder();

const around = (path: string, text: string, firstLine: number, lines: number) =>
  page(path, text, {
    offset: Math.max(1, firstLine - CONTEXT_LINES),
    limit: Math.min(lines + 2 * CONTEXT_LINES, MOST_LINES_SHOWN),
  });

type Target = { tree: Tree; path: string; bytes?: Buffer };

async function openForWriting(typed: string, files: FileView): Promise<Target | ToolOutput> {
  const { tree } = files;
  const path = files.resolve(typed);
  if (!tree || !path) return refusal(typed, OUTSIDE_WORKSPACE);
  const problem = files.whyNotOwned(path) ?? tree.whyNotWritable(path);
  if (problem) return refusal(path, `Nothing was changed: ${problem}.`);

  const [file, content] = [tree.fileOf(path), await tree.readText(path)];
  if (content?.kind === "text" && content.isUtf16) return refusal(path, ONLY_BY_COMMAND);
  if (file && content?.kind === "text") return { tree, path, bytes: (await tree.readBytes([file]))[0] };
  if (content)
    return refusal(
      path,
      `That is a ${content.kind === "link" ? "symbolic link" : "binary file"}. Only a command can change it.`,
    );
  const isIgnored = (await ignoreRulesOf(tree))(path);
  return isIgnored
    ? refusal(path, "The project ignores that path, so it cannot be part of the change.")
    : { tree, path };
}

async function save({ tree, path }: Target, bytes: Buffer) {
  const before = tree.fileOf(path) ?? null;
  return [{ path, before, after: await tree.store(bytes, before?.mode) }];
}
