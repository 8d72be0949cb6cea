import type { Socket } from "node:net";

// Readers' sockets are written to in rounds. A write costs the same for one event as for ten, so with many readers the
// events that come during a round join it, and the conductor's other work goes on between its turns.

/** About a millisecond of writing. */
const SOCKETS_A_TURN = 64;

const line = new Map<object, () => void>();

export function holdUntilItsTurn(socket: Socket): void {
  if (line.has(socket)) return;
  socket.cork();
  join(() => socket.uncork(), socket);
}

/** A goodbye costs more than a write, so it waits until the other readers have had the last event too. */
export const afterThisRound = (act: () => void): void => join(() => join(act));

function join(act: () => void, key: object = act): void {
  if (line.size === 0) setImmediate(takeTurn);
  line.set(key, act);
}

function takeTurn(): void {
  let left = SOCKETS_A_TURN;
  for (const [key, act] of line) {
    if (left-- === 0) return void setImmediate(takeTurn);
    // It leaves the line last, so that what it adds starts no second round.
    act();
    line.delete(key);
  }
}
