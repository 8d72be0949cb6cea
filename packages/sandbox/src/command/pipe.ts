import { closeSync, constants, openSync, readSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import type { Outcome } from "../sandbox.ts";
import { Output } from "./output.ts";

const CHUNK = 65_536;
/** Beyond this much output, reading rests after each chunk, so that `yes` costs the service little. */
const FLOOD = 8 * 2 ** 20;
/** The most that a pipe can hold. */
const CAPACITY = 2 ** 20;

/**
 * One named pipe for stdout and stderr, which keeps them in order. Node's own "pipes" are sockets, on which
 * `echo > /dev/stderr` fails.
 */
export class OutputPipe {
  /** For the command. */
  readonly writer: number;
  readonly #reader: number;
  readonly #socket: Socket;
  readonly #buffer = Buffer.alloc(CHUNK);
  readonly #output = new Output();

  constructor(path: string) {
    this.#reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.writer = openSync(path, constants.O_WRONLY);
    const onread = { buffer: this.#buffer, callback: (size: number) => this.#take(size) };
    this.#socket = new Socket({ fd: this.#reader, writable: false, onread } as SocketConstructorOpts);
    this.#socket.resume();
  }

  /** Takes what is there, without waiting for every writer to leave. */
  finish(): Pick<Outcome, "output" | "whole"> {
    for (let drained = 0; drained < CAPACITY; ) {
      const size = this.#readNow();
      if (size === 0) break;
      this.#output.add(this.#buffer.subarray(0, size));
      drained += size;
    }
    this.#socket.destroy();
    closeSync(this.writer);
    const whole = this.#output.whole();
    return { output: this.#output.text(), ...(whole && { whole }) };
  }

  #take(size: number): boolean {
    this.#output.add(this.#buffer.subarray(0, size));
    if (this.#output.size < FLOOD) return true;
    setTimeout(() => this.#socket.destroyed || this.#socket.resume(), 1);
    return false;
  }

  #readNow(): number {
    try {
      return readSync(this.#reader, this.#buffer);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return 0;
      throw error;
    }
  }
}
