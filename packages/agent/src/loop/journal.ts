import type { Citation, Edit } from "@tutti/contract";
import type { ModelReply } from "@tutti/models";
import type { DocumentKey } from "@tutti/shared/protocol";

/** `words` are the user's or the lead's. A `citation` is a teammate's, of something that is not a file. */
export type SourceKind = "file" | "command" | "report" | "words" | "citation";

/** A stretch of an entry's text that shows the content of a source, by default a file. */
export type Excerpt = { source: string; of?: SourceKind; start: number; end: number; form?: "numbered" | "diff" };

export const numberedLine = (number: number, line: string): string => `${number}\t${line}`;

export function readNumberedLine(line: string): { number: number; text: string } {
  const tab = line.indexOf("\t");
  return { number: Number(line.slice(0, tab)), text: line.slice(tab + 1) };
}

/** The notes of one assignment, in words. */
export type Told = {
  kind: "told";
  assignment: number;
  text: string;
  excerpts?: Excerpt[];
  /** Teammates' evidence that has passed its own challenge, and that this agent may cite in turn. */
  citations?: Pick<Citation, "source" | "quote">[];
  /** It repeats claims that are in doubt. */
  isChallenge?: true;
  /** It briefs a builder that may be complete with no change. */
  mayChangeNothing?: true;
  /** It holds the project's memory. */
  hasMemory?: true;
  /** The agents whose accepted reports it was shown. */
  teammates?: string[];
  /** Long texts that were shown only in part, by the name that `read_file` takes. */
  attachments?: Record<string, DocumentKey>;
  /** All of a builder's edits so far, against the tree that this assignment starts from. */
  edits?: Edit[];
};

/** Something that the loop itself tells the model. */
export type Notice = { kind: "notice"; reason: NoticeReason; text: string };
export type NoticeReason = "prose" | "empty" | "malformed" | "finish_now" | "withheld";

export type Call = { id: string; name: string; input: unknown };

export type Reply = {
  kind: "reply";
  model: string;
  reply: ModelReply;
  /** Calls that the model printed as text. */
  recovered?: Call[];
  /** An upper bound on the tokens of the conversation up to here, this reply included. */
  tokens: number;
  /** It was written from the gist of the conversation, because no more fitted the caps. */
  lastWord?: true;
};

/** The receipt of one tool call. Results follow their reply in the order of its calls, so no call id is a key. */
export type Result = {
  kind: "result";
  tool: string;
  target: string;
  /** Where a search looked, if not everywhere. */
  within?: string;
  /** A `submitted` call is answered by whatever the agent is told next. */
  outcome: "ok" | "absent" | "refused" | "malformed" | "submitted";
  data?: string;
  remark?: string;
  excerpts?: Excerpt[];
  /** Stored with the step that made them, so that whoever goes on has both or neither. */
  edits?: Edit[];
  ran?: Ran;
  /** Sources that seem to give orders to an AI, and that no earlier result has named. */
  suspects?: string[];
};

export type Ran = {
  command: string;
  passed: boolean;
  /** The id of the agent's tree once the command had ended. */
  tree?: string;
  /** Files outside the write set that it changed, or made. */
  reverted: string[];
  dropped: string[];
};

/** A command is about to start. If no result follows, it was cut off, and must not be run again. */
export type Started = { kind: "started" };

/** An agent's journal is all that it was told and did, in order. Another process can go on from it. */
export type Entry = Told | Notice | Reply | Started | Result;

/** A builder's edits, each from how the file was when it first changed it to how it is now. */
export function editsIn(journal: readonly Entry[]): Edit[] {
  const edits = new Map<string, Edit>();
  for (const entry of journal.slice(
    Math.max(
      0,
      journal.findLastIndex(({ kind }) => kind === "told"),
    ),
  )) {
    for (const edit of (entry.kind === "told" || entry.kind === "result" ? entry.edits : undefined) ?? []) {
      edits.set(edit.path, { ...(edits.get(edit.path) ?? edit), after: edit.after });
    }
  }
  return [...edits.values()];
}

/** The journal as the model is shown it: without the output of a turn that there was no budget left to send. */
export function asShown(journal: readonly Entry[]): readonly Entry[] {
  let isWithheld = false;
  const backwards = journal.toReversed().map((entry) => {
    if (entry.kind === "reply" || (entry.kind === "notice" && entry.reason === "withheld"))
      isWithheld = entry.kind === "notice";
    return isWithheld && entry.kind === "result" && entry.data
      ? { ...entry, data: undefined, excerpts: undefined }
      : entry;
  });
  return backwards.reverse();
}

export const turnsTaken = (journal: readonly Entry[]): number => journal.filter(({ kind }) => kind === "reply").length;

export function callsOf({ reply, recovered }: Reply): Call[] {
  const made = reply.content.filter((part) => part.type === "tool-call");
  return recovered ?? made.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input }));
}

export const textOf = ({ content }: ModelReply): string =>
  content.flatMap((part) => (part.type === "text" ? part.text : [])).join("");
