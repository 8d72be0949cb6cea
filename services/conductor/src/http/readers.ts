import type { ServerResponse } from "node:http";
import type { WebSocket } from "@fastify/websocket";
import type { Ending, Reader } from "../feed/reader.ts";

/** Proxies drop a connection that stays silent. */
const KEEP_ALIVE_MS = 15_000;
const MOST_UNSENT_BYTES = 1 << 20;

type Transport = {
  unsentBytes(): number;
  write(json: string, seq: number | undefined, written: () => void): void;
  keepAlive(): void;
  close(reason: Ending): void;
  /** Without a goodbye, which would wait behind what is unsent. */
  drop(): void;
  onClose(listener: () => void): void;
};

/** A client that takes nothing of what it was sent for `patienceMs` is dropped. */
function readerOver(transport: Transport, patienceMs: number): Reader {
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
    gone.abort();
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
    send(json, seq) {
      if (gone.signal.aborted) return;
      if (unwritten++ === 0) stalled.refresh();
      transport.write(json, seq, written);
    },
    async caughtUp() {
      if (unwritten === 0 || gone.signal.aborted) return;
      await new Promise<void>((resolve) => {
        onCaughtUp = resolve;
      });
    },
    end(reason) {
      if (!gone.signal.aborted) transport.close(reason);
      leave();
    },
  };
}

const CLOSE_CODES = { done: 1000, resume: 1012, revoked: 1008 };

export const socketReader = (socket: WebSocket, patienceMs: number): Reader =>
  readerOver(
    {
      unsentBytes: () => socket.bufferedAmount,
      write: (json, _, written) => socket.send(json, written),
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
    {
      unsentBytes: () => response.writableLength,
      write: (json, seq, written) => response.write(`${seq ? `id: ${seq}\n` : ""}data: ${json}\n\n`, written),
      keepAlive: () => response.write(":\n\n"),
      close: () => response.end(),
      drop: () => response.destroy(),
      onClose: (listener) => (response.destroyed ? queueMicrotask(listener) : response.once("close", listener)),
    },
    patienceMs,
  );
}
