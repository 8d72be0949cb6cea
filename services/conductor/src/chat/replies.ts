import type { ServerResponse } from "node:http";
import { redactMessage, type Settings } from "@tutti/shared";
import type { FastifyReply } from "fastify";
import { onceOver } from "../http/access/quotas.ts";
import type { Answer, Failure } from "./ending.ts";
import type { ChatRequest } from "./request.ts";
import { completion, errorBody, firstChunk, type Heading, lastChunks } from "./shapes.ts";

/** Node's fetch waits 300 s for a status. */
const MOST_STATUS_SECONDS = 250;

/** Spoils the JSON, which is the only way left to make a client throw without making it send the request again. */
const TOO_LATE = "\nThe request failed after its status 200 was sent.\n";

const event = (json: string): string => `data: ${json}\n\n`;

/**
 * One reply, whole or streamed, which is never silent for long enough for a client or a proxy to give up. A whole one
 * keeps its status back as long as it can, since after a 200 no SDK retries, or knows an error by its code.
 * It then fills the time with the spaces that JSON may start with.
 */
export class ChatReply {
  private readonly reply: FastifyReply;
  private readonly chat: ChatRequest;
  private readonly heading: Heading;
  private readonly settings: Settings;
  private readonly keepAlive: NodeJS.Timeout;

  constructor(reply: FastifyReply, chat: ChatRequest, run: { id: string; createdAt: number }, settings: Settings) {
    this.reply = reply;
    this.chat = chat;
    this.heading = { id: run.id, created: Math.floor(run.createdAt / 1000), model: chat.model };
    this.settings = settings;
    const filler = chat.stream ? ": working\n\n" : "\n";
    const seconds = settings.chatKeepAliveSeconds;
    const { via, forwarded, "x-forwarded-for": forwardedFor } = reply.request.headers;
    const mayStaySilent = !chat.stream && !(via || forwarded || forwardedFor);
    const silentUntil = Date.now() + (mayStaySilent ? Math.min(10 * seconds, MOST_STATUS_SECONDS) * 1000 : 0);
    this.keepAlive = setInterval(() => Date.now() >= silentUntil && this.open().write(filler), seconds * 1000);
    onceOver(reply, () => clearInterval(this.keepAlive));
    if (chat.stream) this.open().write(event(JSON.stringify(firstChunk(this.heading))));
  }

  /** From then on no SDK sends the request again by itself. */
  get hasBegun(): boolean {
    return this.reply.raw.headersSent;
  }

  answer(answer: Answer): void {
    const { chat, heading } = this;
    const withUsage = Boolean(chat.stream_options?.include_usage);
    const parts = chat.stream ? lastChunks(heading, answer, withUsage) : [completion(heading, answer)];
    this.end(
      200,
      parts.map((part) => JSON.stringify(part)),
    );
  }

  fail(failure: Failure): void {
    const error = redactMessage(JSON.stringify(errorBody(failure)));
    this.end(failure.status, this.hasBegun && !this.chat.stream ? [error, TOO_LATE] : [error]);
  }

  private end(status: number, parts: string[]): void {
    clearInterval(this.keepAlive);
    this.open(status)
      .setTimeout(this.settings.readerSeconds * 1000)
      .end(this.chat.stream ? [...parts, "[DONE]"].map(event).join("") : parts.join(""));
  }

  private open(status = 200): ServerResponse {
    const { raw } = this.reply;
    if (raw.headersSent) return raw;
    this.reply.hijack();
    return raw.writeHead(status, {
      "content-type": this.chat.stream ? "text/event-stream" : "application/json",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
      "x-request-id": this.heading.id,
    });
  }
}
