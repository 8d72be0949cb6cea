import { closedObject } from "@tutti/contract";
import { z } from "zod";
import { textOf } from "../conversation.ts";
import type { CallOptions, ModelReply, ModelRequest } from "../model.ts";
import { type DraftPart, finishReply } from "../reply.ts";

const tokens = z.int().min(0);

/** A reply as a person reads and writes it, in a recording or for `manual`. */
export const WrittenReply = closedObject({
  text: z.string().optional(),
  calls: z
    .array(
      closedObject({
        name: z.string().min(1),
        args: z.record(z.string(), z.unknown()).nullish(),
        /** Why the model's arguments could not be used. */
        broken: z.string().optional(),
      }),
    )
    .optional(),
  finish: z.enum(["stop", "length", "refused"]).optional(),
  usage: closedObject({
    input: tokens,
    output: tokens,
    cacheRead: tokens.optional(),
    cacheWrite: tokens.optional(),
  }).optional(),
});
export type WrittenReply = z.infer<typeof WrittenReply>;

export function writeReply({ content, brokenCalls, finish, usage }: ModelReply): WrittenReply {
  const text = textOf(content);
  const calls = content
    .filter((part) => part.type === "tool-call")
    .map(({ toolName: name, toolCallId, input }) => {
      const broken = brokenCalls?.[toolCallId];
      return broken ? { name, broken } : { name, args: input as Record<string, unknown> };
    });
  return {
    ...(text && { text }),
    ...(calls.length > 0 && { calls }),
    ...(finish !== "stop" && { finish }),
    ...(usage && { usage }),
  };
}

export function playReply(written: WrittenReply, request: ModelRequest, { onText }: CallOptions): ModelReply {
  const { text = "", calls = [], finish = "stop" } = written;
  const parts: DraftPart[] = [
    { type: "text", text },
    // As text, so that the reply shares no object with a recording that other runs will play.
    ...calls.map(
      ({ name, args, broken }): DraftPart => ({ type: "tool-call", id: "", name, input: JSON.stringify(args), broken }),
    ),
  ];
  const {
    input,
    output,
    cacheRead = 0,
    cacheWrite = 0,
  } = written.usage ?? { input: estimate([request.messages, request.tools]), output: estimate([text, calls]) };
  const usage = { input, output: Math.min(output, request.maxOutputTokens), cacheRead, cacheWrite };
  if (text) onText?.(text.toWellFormed());
  return finishReply({ parts, finish, usage }, request.messages);
}

const estimate = (value: unknown): number => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 4);
