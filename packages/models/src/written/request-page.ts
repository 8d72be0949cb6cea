import { basename } from "node:path";
import type { Message, ModelRequest, ToolSpec } from "../model.ts";
import type { RequestFiles } from "./folder.ts";

type Part = Exclude<Message["content"], string>[number];

const SPEAKERS = { system: "System", user: "User", assistant: "You", tool: "Tool results" };

const EXAMPLE = `text: Optional words, outside any tool call.
calls:
  - name: a_tool_from_the_list
    args:
      short_field: "one line"
      long_field: |-
        Several lines,
        with no escaping.`;

/** All that a person or a model needs to play one turn. */
export function requestPage({ caller, messages, tools, maxOutputTokens }: ModelRequest, files: RequestFiles): string {
  return [
    `# Turn ${caller.turn} of ${JSON.stringify(caller.agent)} in run ${JSON.stringify(caller.runId)}`,
    "You are the model in the conversation below. Write its next message, as the last section describes.",
    "## Tools",
    ...(tools.length > 0 ? tools.flatMap(toolSection) : ["None."]),
    "## Conversation",
    ...messages.flatMap(messageSection),
    "## Your reply",
    `Save it in one go, as YAML or JSON, in at most about ${maxOutputTokens} tokens, to:`,
    fenced(files.reply),
    "Give `text`, `calls` or both. Each call's `args` must fit the schema of its tool.",
    fenced(EXAMPLE, "yaml"),
    "Do not carry out the calls yourself: their results come in the request for the next turn.",
    `If the reply cannot be read, \`${basename(files.problem)}\` appears beside it and says why.\n`,
  ].join("\n\n");
}

const toolSection = ({ name, description, inputSchema }: ToolSpec): string[] => [
  `### ${name}`,
  ...(description ? [description] : []),
  fenced(JSON.stringify(inputSchema), "json"),
];

function messageSection({ role, content }: Message, index: number): string[] {
  const body = typeof content === "string" ? [fenced(content)] : content.flatMap(partSection);
  return [`### ${index + 1}. ${SPEAKERS[role]}`, ...body];
}

function partSection(part: Part): string[] {
  switch (part.type) {
    case "text":
      return [fenced(part.text)];
    case "tool-call":
      return [`Call ${part.toolCallId} to \`${part.toolName}\`:`, fenced(JSON.stringify(part.input, null, 2), "json")];
    case "tool-result": {
      const { output } = part;
      const value = "value" in output ? output.value : output;
      const heading = `${output.type.startsWith("error") ? "Error from" : "Result of"} ${part.toolCallId}`;
      return [`${heading} (\`${part.toolName}\`):`, fenced(typeof value === "string" ? value : JSON.stringify(value))];
    }
    default:
      return [];
  }
}

/** The fence is longer than any inside, and control characters are spelled out, so the text stays text. */
function fenced(text: string, language = "text"): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  const shown = text.replace(
    /(?![\t\n]|\r\n)\p{Cc}/gu,
    (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
  return `${fence}${language}\n${shown}\n${fence}`;
}
