import { setTimeout as sleep } from "node:timers/promises";
import type { Backbone } from "@tutti/shared";
import type { RunActor } from "./run-actor.ts";

const LOOK_EVERY_MS = 200;
const AT_ONCE = 200;

/** Visits this stack's live runs as they fall due, until it is stopped. Every conductor does so; twice is harmless. */
export function startVisiting(actor: RunActor, { settings, log }: Backbone): () => Promise<void> {
  const stopped = new AbortController();
  const visitAll = async (): Promise<void> => {
    while (!stopped.signal.aborted) {
      const visited = await visitDue().catch((err: unknown) => log.error({ err }, "could not visit runs"));
      if (visited !== AT_ONCE) await sleep(LOOK_EVERY_MS, undefined, { signal: stopped.signal }).catch(() => {});
    }
  };
  const visitDue = async (): Promise<number> => {
    const due = await actor.index.due(settings.stack, Date.now(), AT_ONCE);
    await Promise.all(due.map((runId) => actor.visit(runId)));
    return due.length;
  };
  const visiting = visitAll();
  return async () => {
    stopped.abort();
    await Promise.all([visiting, actor.archivist.idle()]);
  };
}
