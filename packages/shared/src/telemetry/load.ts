import type { FleetStatus } from "@tutti/contract";
import type { Ground } from "./observer.ts";

/** How much work the whole stack has. */
export async function readLoad({
  bus,
  redis,
  keys,
  settings,
}: Ground): Promise<Pick<FleetStatus, "queues" | "liveRuns">> {
  const [depths, liveRuns] = await Promise.all([bus.depths(), redis.zcard(keys.visits(settings.stack))]);
  return { queues: Object.entries(depths).map(([queue, depth]) => ({ queue, ...depth })), liveRuns };
}
