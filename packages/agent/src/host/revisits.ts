import { setTimeout as sleep } from "node:timers/promises";
import { type Backbone, RunIndex } from "@tutti/shared";
import { LRUCache } from "lru-cache";

/** Far more than can be waiting for their acknowledgements at one moment. */
const MOST_RUNS = 256;
/** By then those acknowledgements have arrived. */
const SETTLE_MS = 1000;

/**
 * A failover can lose a job's outcome while its acknowledgement reaches the new master, and then no queue would deliver it
 * again. So after a break, the runs whose jobs ended here last are visited. Gives the function that is told of each.
 */
export function revisitAfterBreaks(backbone: Backbone): (runId: string) => void {
  const { settings, log } = backbone;
  const index = new RunIndex(backbone);
  const latest = new LRUCache<string, true>({ max: MOST_RUNS });
  const revisit = async (runIds: string[]): Promise<void> => {
    await sleep(SETTLE_MS, undefined, { ref: false });
    await Promise.all(runIds.map((runId) => index.visitBy(settings.stack, runId, Date.now())));
  };
  backbone.onRejoin(() =>
    revisit([...latest.keys()]).catch((err: unknown) => log.debug({ err }, "could not book visits")),
  );
  return (runId) => void latest.set(runId, true);
}
