import { setTimeout as sleep } from "node:timers/promises";
import type { Backbone } from "@tutti/shared";
import { Housekeeper } from "./housekeeper.ts";
import type { RunActor } from "./run-actor.ts";

const LOOK_EVERY_MS = 200;
const TIDY_EVERY_MS = 2000;
const AT_ONCE = 200;

/**
 * Visits this stack's live runs as they fall due, and tidies the store, until it is stopped. Every conductor does so;
 * twice is harmless.
 */
export function startVisiting(actor: RunActor, backbone: Backbone): () => Promise<void> {
  const { settings, log } = backbone;
  const housekeeper = new Housekeeper(backbone, actor);
  const stopped = new AbortController();
  /** `work` answers whether there may be more of it. */
  const repeat = async (everyMs: number, failure: string, work: () => Promise<boolean>): Promise<void> => {
    while (!stopped.signal.aborted) {
      const hasMore = await work().catch((err: unknown) => log.error({ err }, failure));
      if (!hasMore) await sleep(everyMs, undefined, { signal: stopped.signal }).catch(() => {});
    }
  };
  const visitDue = async (): Promise<boolean> => {
    const due = await actor.index.due(settings.stack, Date.now(), AT_ONCE);
    await Promise.all(due.map((runId) => actor.visit(runId)));
    return due.length === AT_ONCE;
  };
  const loops = [
    repeat(LOOK_EVERY_MS, "could not visit runs", visitDue),
    repeat(TIDY_EVERY_MS, "could not tidy the store", () => housekeeper.tidy(Date.now())),
  ];
  return async () => {
    stopped.abort();
    await Promise.all([...loops, actor.archivist.idle()]);
  };
}
