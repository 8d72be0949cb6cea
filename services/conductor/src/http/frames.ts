import { Sender } from "ws";
import type { Outgoing } from "../feed/reader.ts";

declare module "ws" {
  export const Sender: { frame(data: Buffer, options: { fin: boolean; opcode: number }): Buffer[] };
}

const TEXT = { fin: true, opcode: 1 };

const frames = new WeakMap<Outgoing, Buffer>();

/** A message as a websocket's bytes, made once for all its readers. A server's frames have no mask, so they are the same. */
export function frameOf(message: Outgoing): Buffer {
  const frame = frames.get(message) ?? Buffer.concat(Sender.frame(Buffer.from(message.json), TEXT));
  frames.set(message, frame);
  return frame;
}
