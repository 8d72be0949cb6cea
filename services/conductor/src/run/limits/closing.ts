import type { Change } from "../change.ts";

/** From now on no package starts. Once those under way are in, the lead answers with what there is. */
export function close(change: Change, reason: string): void {
  if (change.state.closing) return;
  change.state.closing = reason;
  change.emit("run.closing", { reason });
}
