import type { Citation, Edit } from "@tutti/contract";
import type { ModelReply } from "@tutti/models";
import type { Decision, DocumentKey } from "@tutti/shared/protocol";
import { withGaps } from "../context/gaps.ts";
import type { PageReceipt } from "../web/receipt.ts";

/** `words` are the user's or the lead's. A `citation` is a teammate's, of something that is not a file. */
export type SourceKind = "file" | "command" | "report" | "words" | "citation" | "page" | "snippet" | "tool";

/** A stretch of an entry's text that shows the content of a source, by default a file. */
export type Excerpt = {
  source: string;
  of?: SourceKind;
  start: number;
  end: number;
  form?: "numbered" | "diff";
  page?: PageReceipt;
};

export const numberedLine = (number: number, line: string): string => `${number}\t${line}`;

export function readNumberedLine(line: string): { number: number; text: string } {
  const tab = line.indexOf("\t");
  return { number: Number(line.slice(0, tab)), text: line.slice(tab + 1) };
}

/** The body of a section or a list, or with `isData` of a frame, and where its heading starts. */
export type Part = { heading: number; start: number; end: number; isData?: true };

/** The notes of one assignment, in words. */
export type Told = {
  kind: "told";
  assignment: number;
  text: string;
  excerpts?: Excerpt[];
  /** What may be shortened to fit a window. */
  parts?: Part[];
  /** Teammates' evidence that has passed its own challenge, and that this agent may cite in turn. */
  citations?: (Pick<Citation, "source"> & Partial<Citation>)[];
  /** What a person made of the calls that the agent waited with. Its last turn goes on. */
  decisions?: Decision[];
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
export type NoticeReason =
  "prose" | "empty" | "malformed" | "finish_now" | "withheld" | "recap" | "no_tools" | "earlier_calls";

export type Call = { id: string; name: string; input: unknown };

export type Reply = {
  kind: "reply";
  model: string;
  reply: ModelReply;
  /** The run was near a cap once this was paid for. */
  runningLow?: true;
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
  /** A `submitted` call is answered by whatever the agent is told next. A `recalled` one read its own history. */
  outcome: "ok" | "recalled" | "absent" | "refused" | "malformed" | "submitted";
  data?: string;
  /** Where `data` begins, in a text that `read_file` can go on with. */
  page?: { path: string; line: number; column: number; lines: number; isNumbered?: true };
  /** All of an output that `data` has only a part of. */
  stored?: { blob: string; chars: number };
  remark?: string;
  /** That the agent is going round in circles. */
  warning?: string;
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

/** A command, or another call with effects, is about to start. If no result follows, it was cut off, and must not be run again. */
export type Started = { kind: "started" };

/** `input` is the server's own JSON Schema. */
export type OfferedTool = { name: string; description: string; input: Record<string, unknown> };

/** The agent's MCP tools as their servers listed them, and why any are missing. */
export type Toolset = { kind: "toolset"; tools: OfferedTool[]; warnings: string[] };

/** A stretch of an entry's text that is not shown. */
export type Gap = [start: number, end: number];

/** A new history. Its numbers are places in the journal. */
export type Restart = {
  /** Earlier entries are left out, but for those in `kept`. */
  from: number;
  kept: number[];
  /** Earlier replies are shortened. */
  shortBefore: number;
  recap: string;
};

/** From here on, this is hidden so that requests fit `window`. The entries themselves never change. */
export type Fit = {
  kind: "fit";
  model: string;
  window: number;
  /** By the entry's place: all of its gaps, if they have changed. */
  gaps: Record<number, Gap[]>;
  restart?: Restart;
};

/** An agent's journal is all that it was told and did, in order. Another process can go on from it. */
export type Entry = Told | Notice | Reply | Started | Result | Toolset | Fit;

/** A builder's edits, each from how the file was when it first changed it to how it is now. */
export function editsIn(journal: readonly Entry[]): Edit[] {
  const edits = new Map<string, Edit>();
  const lastTold = journal.findLastIndex(({ kind }) => kind === "told");
  for (const entry of journal.slice(Math.max(0, lastTold))) {
    for (const edit of (entry.kind === "told" || entry.kind === "result" ? entry.edits : undefined) ?? []) {
      edits.set(edit.path, { ...(edits.get(edit.path) ?? edit), after: edit.after });
    }
  }
  return [...edits.values()];
}

/** Each entry in its place, as the model was first shown it. What was hidden only later had been seen. */
export function asShown(journal: readonly Entry[]): readonly Entry[] {
  const shown = [...journal];
  let firstUnseen = 0;
  for (const [place, fit] of journal.entries()) {
    if (fit.kind === "reply") firstUnseen = place + 1;
    if (fit.kind !== "fit") continue;
    for (let unseen = firstUnseen; unseen < place; unseen++) {
      const [entry, gaps] = [journal[unseen], fit.gaps[unseen]];
      if (entry?.kind === "result" && fit.restart && unseen < fit.restart.from) shown[unseen] = withoutOutput(entry);
      else if (gaps && (entry?.kind === "result" || entry?.kind === "told"))
        shown[unseen] = withGaps(entry, unseen, gaps);
    }
  }
  return withoutWithheld(shown);
}

const withoutOutput = (result: Result): Result => ({ ...result, data: undefined, excerpts: undefined });

/** Leaves out the output of a turn that there was no budget left to send. */
export function withoutWithheld(journal: readonly Entry[]): Entry[] {
  let isWithheld = false;
  const backwards = journal.toReversed().map((entry) => {
    if (entry.kind === "reply" || (entry.kind === "notice" && entry.reason === "withheld"))
      isWithheld = entry.kind === "notice";
    return isWithheld && entry.kind === "result" && entry.data ? withoutOutput(entry) : entry;
  });
  return backwards.reverse();
}

export const turnsTaken = (journal: readonly Entry[]): number => journal.filter(({ kind }) => kind === "reply").length;

export function callsOf({ reply, recovered }: Reply): Call[] {
  const made = reply.content.filter((part) => part.type === "tool-call");
  return recovered ?? made.map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input }));
}
