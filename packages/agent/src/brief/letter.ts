import { type Citation, isFromWeb } from "@tutti/contract";
import type { DocumentKey } from "@tutti/shared/protocol";
import type { Excerpt, Part, Told } from "../loop/journal.ts";
import { DATA_END, DATA_START, defused } from "./frame.ts";
import { BRIEF, TASK } from "./names.ts";

/** The name under which the agent may cite a text. */
type Source = Pick<Excerpt, "source" | "of">;

export const USERS_WORDS: Source = { source: TASK, of: "words" };
export const LEADS_WORDS: Source = { source: BRIEF, of: "words" };

type Marks = Pick<Told, "isChallenge" | "mayChangeNothing" | "hasMemory">;

/** What an agent is told, as it is written, with a record of which sources it shows. */
export class Letter {
  private text = "";
  private hashes = "#";
  private readonly marks: Marks = {};
  private readonly excerpts: Excerpt[] = [];
  private readonly parts: Part[] = [];
  private readonly citations: NonNullable<Told["citations"]> = [];
  private readonly teammates: string[] = [];
  private readonly attachments: Record<string, DocumentKey> = {};

  say(paragraph: string): void {
    this.write("", paragraph, "");
  }

  section(heading: string, body: string | undefined, source?: Source): void {
    if (body?.trim()) this.write(`${this.hashes} ${heading}\n`, body, "", source);
  }

  list(heading: string, items: readonly string[] | undefined, source?: Source): void {
    this.section(heading, bullets(items ?? []), source);
  }

  /** A heading that is there even if `write` puts nothing under it. */
  async field(name: string, write: () => void | Promise<void>): Promise<void> {
    this.say(`# ${name}`);
    const { length } = this.text;
    this.hashes = "##";
    await write();
    this.hashes = "#";
    if (this.text.length === length) this.say("none");
  }

  /** Text from a file or another agent. */
  data(heading: string, body: string, source?: Source): void {
    this.write(`${this.hashes} ${heading}\n${DATA_START}`, defused(body), DATA_END, source);
  }

  /** Each file's part of a diff shows that file. */
  diff(heading: string, diff: string, files: readonly { path: string }[]): void {
    this.data(heading, diff);
    const shown = defused(diff);
    let start = this.text.length - DATA_END.length - shown.length;
    for (const part of shown.split(/^(?=diff --git )/m)) {
      const header = part.slice(0, part.indexOf("\n"));
      const file = files.find(({ path }) => header.endsWith(` b/${path}`));
      if (file) this.excerpts.push({ source: file.path, start, end: start + part.length, form: "diff" });
      start += part.length;
    }
  }

  vouch(teammate: string | undefined, citations: readonly Citation[]): void {
    if (teammate) this.teammates.push(teammate);
    for (const each of citations) {
      if (each.source !== BRIEF)
        this.citations.push(isFromWeb(each) ? each : { source: each.source, quote: each.quote });
    }
  }

  attach(name: string, document: DocumentKey): void {
    this.attachments[name] = document;
  }

  mark(name: keyof Marks): void {
    this.marks[name] = true;
  }

  seal(assignment: number): Told {
    const { text, excerpts, parts, citations, teammates, attachments } = this;
    return { kind: "told", assignment, text, excerpts, parts, citations, teammates, attachments, ...this.marks };
  }

  private write(before: string, body: string, after: string, source?: Source): void {
    this.text += `${this.text && "\n\n"}${before}`;
    const span = { start: this.text.length, end: this.text.length + body.length };
    if (source) this.excerpts.push({ ...source, ...span });
    if (before) this.parts.push({ heading: span.start - before.length, ...span, ...(after && { isData: true }) });
    this.text += `${body}${after}`;
  }
}

export const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");
