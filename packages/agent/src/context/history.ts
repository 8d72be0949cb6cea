import { createHash } from "node:crypto";
import { textOf } from "@tutti/models";
import { clip } from "@tutti/shared/protocol";
import type { Workbench } from "../host/workbench.ts";
import { callsOf, type Entry, type Excerpt, type Result } from "../loop/journal.ts";
import { HISTORY, historyName, outputName } from "./gaps.ts";

type Agent = Pick<Workbench, "workplace" | "assignment" | "journal">;
export type Recalled = { text: string; excerpts: Excerpt[] };

const TARGET_CHARS = 80;
/** Of one agent's long outputs. */
const MOST_STORED_CHARS = 64_000_000;

/** One line for each of the last steps, with the name under which it can be read. */
export function stepsIn(journal: readonly Entry[], most = Infinity): string[] {
  const steps: string[] = [];
  for (let place = journal.length - 1; place > 0 && steps.length < most; place--) {
    const step = describe(journal[place]);
    if (step) steps.push(`${historyName(place)} ${step}`);
  }
  return steps.reverse();
}

function describe(entry: Entry | undefined): string | undefined {
  if (entry?.kind === "told") return entry.text && "a note to you";
  if (entry?.kind === "reply") {
    const isWorthReading =
      textOf(entry.reply.content).trim() || callsOf(entry).some(({ name }) => name.startsWith("submit_"));
    return isWorthReading ? "your reply" : undefined;
  }
  if (entry?.kind !== "result" || entry.outcome === "submitted") return undefined;
  const hasFailed = (entry.outcome !== "ok" && entry.outcome !== "recalled") || entry.ran?.passed === false;
  const from = entry.page && entry.page.line > 1 ? ` from line ${entry.page.line}` : "";
  return `${entry.tool} ${JSON.stringify(clip(entry.target, TARGET_CHARS))}${from}${hasFailed ? " (failed)" : ""}`;
}

/** Keeps all of an output with the run, unless the agent has kept too much already. */
export async function storeOutput({ workplace, assignment, journal }: Agent, text: string): Promise<Result["stored"]> {
  const earlier = journal.reduce((sum, entry) => sum + ((entry.kind === "result" && entry.stored?.chars) || 0), 0);
  if (earlier + text.length > MOST_STORED_CHARS) return undefined;
  const blob = `output.${createHash("sha256").update(text).digest("hex")}`;
  await workplace.backbone.runs.putBlob(assignment.runId, blob, Buffer.from(text));
  return { blob, chars: text.length };
}

/** The text that a name such as `@history/7` stands for. It backs the sources that it did at first, and no other. */
export async function recall({ workplace, assignment, journal }: Agent, name: string): Promise<Recalled | undefined> {
  if (name === HISTORY) return { text: stepsIn(journal).join("\n"), excerpts: [] };
  const place = Number(name.split("/")[1]);
  const entry = journal[place];
  if (entry?.kind === "result" && entry.stored && name === outputName(place)) {
    const text = (await workplace.backbone.runs.blob(assignment.runId, entry.stored.blob))?.toString();
    const sources = entry.excerpts?.slice(0, 1) ?? [];
    return text ? { text, excerpts: sources.map((source) => ({ ...source, start: 0, end: text.length })) } : undefined;
  }
  if (name !== historyName(place)) return undefined;
  if (entry?.kind === "told") return { text: entry.text, excerpts: entry.excerpts ?? [] };
  if (entry?.kind === "result") return { text: entry.data ?? entry.remark ?? "", excerpts: entry.excerpts ?? [] };
  if (entry?.kind !== "reply") return undefined;
  const calls = callsOf(entry).map((call) => `${call.name} ${JSON.stringify(call.input, null, 1)}`);
  return { text: [textOf(entry.reply.content), ...calls].join("\n").trim(), excerpts: [] };
}
