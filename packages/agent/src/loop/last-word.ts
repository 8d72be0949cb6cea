import type { Message } from "@tutti/models";
import { redact } from "@tutti/shared";
import { clip } from "@tutti/shared/protocol";
import { framed } from "../brief/frame.ts";
import type { Prompt } from "../calls/call.ts";
import type { Workbench } from "../host/workbench.ts";
import prompt from "../roles/last-word.md";
import { submitShortAnswer } from "../tools/submissions.ts";
import { MESSAGE_OVERHEAD } from "./conversation.ts";

/** Characters of notes, tried in turn until a call fits. */
const SIZES = [32_000, 8000, 2000, 800];
const SHORT_ANSWER_TOKENS = 256;

/** When the lead's own conversation no longer fits the caps: ever smaller requests for an answer from the gist of it. */
export function* lastWordPrompts({ journal, charter }: Workbench, window: number): Iterable<Prompt> {
  const texts = journal.flatMap((entry) => {
    if (entry.kind !== "told") return entry.kind === "result" ? (entry.data ?? []) : [];
    const worthKeeping = (entry.excerpts ?? []).filter(({ of }) => of === "report" || of === "command");
    return worthKeeping.map(({ start, end }) => entry.text.slice(start, end));
  });
  // With a character for each token of the window, the task and the notes fill about half of it.
  for (const size of new Set(SIZES.map((most) => Math.min(most, window)))) {
    const kept = texts.slice(-Math.ceil(size / 200));
    const notes = kept.map((text) => clip(text, Math.floor(size / kept.length))).join("\n\n");
    const text = `# Task\n${clip(redact(charter.task), size / 2)}\n\n# Notes\n${framed(notes || "Nothing was found out.")}`;
    const messages: Message[] = [
      { role: "system", content: prompt.trim() },
      { role: "user", content: [{ type: "text", text }] },
    ];
    const input = Buffer.byteLength(prompt + text) + submitShortAnswer.bytes + 2 * MESSAGE_OVERHEAD;
    yield { messages, tools: [submitShortAnswer.spec], input, floor: SHORT_ANSWER_TOKENS };
  }
}
