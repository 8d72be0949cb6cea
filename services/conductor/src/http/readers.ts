import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { WebSocket } from "@fastify/websocket";
import type { Ending, Outgoing, Reader } from "../feed/reader.ts";
import { afterThisRound, holdUntilItsTurn } from "../feed/rounds.ts";
import { frameOf } from "./frames.ts";

/** Proxies drop a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;
const MOST_UNSENT_BYTES = 1 << 20;

type Transport = {
  unsentBytes(): number;
  write(message: Outgoing, written: () => void): void;
  keepAlive(): void;
  close(reason: Ending): void;
  /** Without a goodbye, which would wait behind what is unsent. */
  drop(): void;
  onClose(listener: () => void): void;
};

/** A client that takes nothing of what it was sent for `patienceMs` is dropped. */
function readerOver(connection: Socket, transport: Transport, patienceMs: number): Reader {
  const gone = new AbortController();
  const keepAlive = setInterval(() => transport.keepAlive(), KEEP_ALIVE_MS);
  let unwritten = 0;
  let onCaughtUp: (() => void) | undefined;
  // It outlasts `end`, since a goodbye can be left unread too.
  const stalled = setTimeout(() => unwritten > 0 && transport.drop(), patienceMs).unref();
  const written = (): void => {
    if (--unwritten === 0) onCaughtUp?.();
    else stalled.refresh();
  };
  const leave = (): void => {
    clearInterval(keepAlive);
    // Without a reason it would make an exception, with its stack, for each reader.
    gone.abort("gone");
    onCaughtUp?.();
  };
  transport.onClose(() => {
    clearTimeout(stalled);
    leave();
  });
  return {
    gone: gone.signal,
    get isBehind() {
      return transport.unsentBytes() > MOST_UNSENT_BYTES;
    },
    send(message) {
      if (gone.signal.aborted) return;
      if (unwritten++ === 0) stalled.refresh();
      holdUntilItsTurn(connection);
      transport.write(message, written);
    },
    async caughtUp() {
      if (unwritten === 0 || gone.signal.aborted) return;
      await new Promise<void>((resolve) => {
        onCaughtUp = resolve;
      });
    },
    end(reason) {
      if (gone.signal.aborted) return;
      if (reason === "done") afterThisRound(() => transport.close(reason));
      else transport.close(reason);
      leave();
    },
  };
}

const CLOSE_CODES = { done: 1000, resume: 1012, revoked: 1008 };

export const socketReader = (socket: WebSocket, request: IncomingMessage, patienceMs: number): Reader =>
  readerOver(
    request.socket,
    {
      unsentBytes: () => socket.bufferedAmount,
      write: (message, written) =>
        socket.readyState === socket.OPEN ? request.socket.write(frameOf(message), written) : queueMicrotask(written),
      keepAlive: () => socket.ping(),
      close: (reason) => socket.close(CLOSE_CODES[reason]),
      drop: () => socket.terminate(),
      onClose: (listener) => socket.once("close", listener),
    },
    patienceMs,
  );

export function eventStreamReader(response: ServerResponse, patienceMs: number): Reader {
  response.writeHead(200, {
    "content-type": "text/event-stream",
    "cache-control": "no-cache",
    "x-accel-buffering": "no",
  });
  response.flushHeaders();
  return readerOver(
    response.req.socket,
    {
      unsentBytes: () => response.writableLength,
      write: ({ json, seq }, written) => response.write(`${seq ? `id: ${seq}\n` : ""}data: ${json}\n\n`, written),
      keepAlive: () => response.write(":\n\n"),
      close: () => response.end(),
      drop: () => response.destroy(),
      onClose: (listener) => (response.destroyed ? queueMicrotask(listener) : response.once("close", listener)),
    },
    patienceMs,
  );
}
