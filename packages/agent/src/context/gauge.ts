import { messagesOf } from "../loop/conversation.ts";
import type { Entry } from "../loop/journal.ts";
import { viewOf } from "./view.ts";

/** Prose has about four bytes to a token, and code a little over three. */
const BYTES_PER_TOKEN = 3;
/** Some servers leave what they had cached out of their count. No real text is thinner than this. */
const MOST_BYTES_PER_TOKEN = 5;

/** Estimates a request's tokens: from what the model last counted, where that still holds, and else from its bytes. */
export class Gauge {
  /** The system prompt and the tools. */
  readonly fixed: number;
  private readonly model: string;
  private readonly fixedBytes: number;
  private readonly tokensPerByte: number;
  private readonly counted: { tokens: number; bytes: number; reply: Entry } | undefined;

  constructor(journal: readonly Entry[], model: string, fixedBytes: number) {
    this.model = model;
    this.fixedBytes = fixedBytes;
    const view = viewOf(journal);
    const place = view.findLastIndex((entry) => entry.kind === "reply" && entry.model === model && !entry.lastWord);
    const reply = view[place];
    if (reply?.kind === "reply" && reply.reply.usage) {
      const bytes = this.bytesOf(view.slice(0, place));
      this.counted = { reply, bytes, tokens: Math.max(reply.reply.usage.input, bytes / MOST_BYTES_PER_TOKEN) };
    }
    const measured = this.counted ? this.counted.tokens / this.counted.bytes : 0;
    this.tokensPerByte = Math.min(1, Math.max(measured, 1 / BYTES_PER_TOKEN));
    this.fixed = Math.ceil(fixedBytes * this.tokensPerByte);
  }

  tokens(journal: readonly Entry[]): number {
    const view = viewOf(journal);
    const { tokens, bytes } =
      this.counted && view.includes(this.counted.reply) ? this.counted : { tokens: 0, bytes: 0 };
    return Math.ceil(tokens + (this.bytesOf(view) - bytes) * this.tokensPerByte);
  }

  private bytesOf(view: readonly Entry[]): number {
    return this.fixedBytes + Buffer.byteLength(JSON.stringify(messagesOf("", view, this.model)));
  }
}
