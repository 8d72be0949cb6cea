import type { Redis } from "ioredis";

const TICK_MS = 500;
const PING_AT_TICK = 1;
const SILENT_TICKS = 5;
/** Redis answers a command only once it has all of it, so a large one earns more time. */
const BYTES_A_TICK = 128 * 1024;

const sizeOf = (args: unknown[] = []): number =>
  args.reduce<number>((sum, arg) => sum + (typeof arg === "string" || Buffer.isBuffer(arg) ? arg.length : 0), 0);

/**
 * Breaks a connection that has gone silent, so that ioredis makes a new one and sends its commands again. Its own
 * `socketTimeout` would not do: it takes a pause of this process for silence, misses an idle connection, and would cut a
 * large upload off each time that it was tried.
 */
export function breakWhenSilent(connection: Redis): void {
  let timer: NodeJS.Timeout | undefined;
  let bytesHeard = 0;
  let ticks = 0;

  const look = (): void => {
    const socket = connection.stream;
    if (!socket || socket.destroyed || socket.connecting) return;
    ticks = socket.bytesRead === bytesHeard ? ticks + 1 : 0;
    bytesHeard = socket.bytesRead;
    const awaited = connection.commandQueue.peekFront()?.command;
    if (!awaited && connection.status === "ready") {
      if (ticks >= PING_AT_TICK) connection.ping().catch(() => {});
    } else if (ticks >= SILENT_TICKS + Math.floor(sizeOf(awaited?.args) / BYTES_A_TICK)) {
      socket.destroy(new Error("Redis has gone silent"));
    }
  };

  const stop = (): void => clearInterval(timer);
  connection.on("close", stop).on("end", stop);
  connection.on("connecting", () => {
    stop();
    bytesHeard = 0;
    ticks = 0;
    timer = setInterval(look, TICK_MS).unref();
  });
}
