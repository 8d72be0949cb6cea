import type { Citation } from "@tutti/contract";
import type { DocumentKey } from "@tutti/shared/protocol";
import type { Excerpt, Told } from "../loop/journal.ts";
import { DATA_END, DATA_START, defused } from "./frame.ts";

/** What an agent is told, as it is written, with a record of which sources it shows. */
export class Letter {
  private text = "";
  private readonly excerpts: Excerpt[] = [];
  private readonly citations: NonNullable<Told["citations"]> = [];
  private readonly teammates: string[] = [];
  private readonly attachments: Record<string, DocumentKey> = {};

  /** One paragraph. With a `source`, the agent may cite it under that name. */
  say(paragraph: string, source?: string): void {
    this.write("", paragraph, "", source);
  }

  section(heading: string, body: string | undefined, source?: string): void {
    if (body?.trim()) this.write(`# ${heading}\n`, body, "", source);
  }

  list(heading: string, items: readonly string[] | undefined, source?: string): void {
    this.section(heading, bullets(items ?? []), source);
  }

  /** Text from a file or another agent. */
  data(heading: string, body: string, source?: string): void {
    this.write(`# ${heading}\n${DATA_START}`, defused(body), DATA_END, source);
  }

  vouch(teammate: string | undefined, citations: readonly Citation[]): void {
    if (teammate) this.teammates.push(teammate);
    this.citations.push(...citations.map(({ source, quote }) => ({ source, quote })));
  }

  attach(name: string, document: DocumentKey): void {
    this.attachments[name] = document;
  }

  seal(assignment: number): Told {
    const { text, excerpts, citations, teammates, attachments } = this;
    return { kind: "told", assignment, text, excerpts, citations, teammates, attachments };
  }

  private write(before: string, body: string, after: string, source: string | undefined): void {
    this.text += `${this.text && "\n\n"}${before}`;
    if (source !== undefined)
      this.excerpts.push({ source, start: this.text.length, end: this.text.length + body.length });
    this.text += `${body}${after}`;
  }
}

export const bullets = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");
