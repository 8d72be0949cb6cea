import { type Model, ModelError } from "../model.ts";
import { type Recording, readRecording } from "./recording.ts";
import { playReply, type WrittenReply } from "./written-reply.ts";

const describe = ({ agent, turn }: { agent: string; turn: number }): string => `turn ${turn} of agent "${agent}"`;

/** Reads the recording at once, and throws a fatal `ModelError` if it cannot be played. */
export function replay(path: string): Model["call"] {
  const replies = new Map<string, WrittenReply>();
  for (const entry of load(path).replies) {
    const turn = describe(entry);
    if (replies.has(turn)) throw new ModelError("fatal", `The recording ${path} has two replies for ${turn}.`);
    replies.set(turn, entry.reply);
  }
  return async (request, options) => {
    options.signal.throwIfAborted();
    const turn = describe(request.caller);
    const written = replies.get(turn);
    if (!written) throw new ModelError("fatal", `The recording ${path} has no reply for ${turn}.`);
    return playReply(written, request, options);
  };
}

function load(path: string): Recording {
  try {
    return readRecording(path);
  } catch (error) {
    throw new ModelError("fatal", (error as Error).message);
  }
}
