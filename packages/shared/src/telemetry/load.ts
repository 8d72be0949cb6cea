import type { FleetStatus } from "@tutti/contract";
import type { Ground } from "./observer.ts";

/** How much work the whole stack has. */
export async function readLoad({
  bus,
  redis,
  keys,
  settings,
}: Ground): Promise<Pick<FleetStatus, "queues" | "liveRuns">> {
  const [queues, liveRuns] = await Promise.all([
    [] as FleetStatus["queues"],
    redis.zcard(keys.visits(settings.stack)),
    bus,
  ]);
  return { queues, liveRuns };
}
