import { readFileSync } from "node:fs";
import { closedObject, fieldErrors, formatFieldError, InputError } from "@tutti/contract";
import { z } from "zod";
import type { ModelReply } from "../model.ts";
import { WrittenReply, writeReply } from "./written-reply.ts";

export const Recording = closedObject({
  format: z.literal(1),
  /** Where the replies came from, for whoever watches them played. */
  label: z.string(),
  replies: z.array(closedObject({ agent: z.string(), turn: z.int().min(1), reply: WrittenReply })),
});
export type Recording = z.infer<typeof Recording>;

/** Keeps what the run acted on. Reasoning, signatures and call ids are left out. */
export function toRecording(label: string, replies: { agent: string; turn: number; reply: ModelReply }[]): Recording {
  return {
    format: 1,
    label,
    replies: replies.map(({ agent, turn, reply }) => ({ agent, turn, reply: writeReply(reply) })),
  };
}

/** Throws an `InputError` that names the file and the field. */
export function readRecording(path: string): Recording {
  const parsed = Recording.safeParse(readJson(path));
  if (parsed.success) return parsed.data;
  throw InputError.at(path, `is not a recording: ${fieldErrors(parsed.error.issues).map(formatFieldError).join("; ")}`);
}

function readJson(path: string): unknown {
  try {
    // TextDecoder drops a byte order mark.
    return JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw InputError.at(path, `cannot be read as a recording: ${(error as Error).message}`);
  }
}
