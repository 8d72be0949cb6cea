import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import { redact } from "@tutti/shared";
import { head } from "@tutti/shared/protocol";
import type { Output, Refusal } from "../tools/tool.ts";

const SHOWN_CHARS = 32_000;
const STORED_CHARS = 8_000_000;

/** What a server answered, as data that an agent can cite as `source`. */
export function outputOf(
  { content, structuredContent, isError }: CallToolResult,
  source: string,
  target: string,
): Output | Refusal {
  const parts = content.map(textOf);
  if (structuredContent && !content.some(({ type }) => type === "text"))
    parts.push(JSON.stringify(structuredContent, null, 1));
  const text = redact(parts.join("\n").toWellFormed());
  const data = head(text, SHOWN_CHARS);
  const shown = { target, data, excerpts: [{ source, of: "tool" as const, start: 0, end: data.length }] };
  if (isError) return { ...shown, kind: "refusal", reason: "The tool reported that it failed." };
  if (data === text) return { ...shown, kind: "output", remark: text ? undefined : "Done. It gave no output." };
  const remark = `That is the first ${data.length} of ${text.length} characters.`;
  return { ...shown, kind: "output", remark, whole: head(text, STORED_CHARS) };
}

function textOf(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `[a link to ${block.uri}: ${block.description ?? block.name}]`;
    case "resource":
      return "text" in block.resource ? block.resource.text : `[${block.resource.uri}, which is not text]`;
    default:
      return `[${block.mimeType}, which cannot be shown]`;
  }
}
