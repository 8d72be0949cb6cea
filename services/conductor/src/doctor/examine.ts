import type { CheckupRequest, Diagnosis } from "@tutti/contract";
import { type Backbone, readLoad, redact, type Settings, takeCensus } from "@tutti/shared";
import { examineModels } from "./models.ts";
import { examineProcesses } from "./processes.ts";
import { examineRedis } from "./redis.ts";
import { examineSettings } from "./settings.ts";
import { examineMcpServers, examineSearch } from "./tools.ts";

/** All that a conductor can find out, with its own settings and keys. */
export async function examineFleet(
  backbone: Backbone,
  request: CheckupRequest,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const [redis, processes, { queues }, outside] = await Promise.all([
    examineRedis(backbone),
    takeCensus(backbone),
    readLoad(backbone),
    examineOutside(backbone.settings, request, signal),
  ]);
  return [...examineSettings(backbone.settings), ...redis, ...examineProcesses({ processes, queues }), ...outside];
}

/** The services that Tutti calls. What they answer is shown, so it is cleared of keys. */
export async function examineOutside(
  settings: Settings,
  { calls }: CheckupRequest,
  signal: AbortSignal,
): Promise<Diagnosis[]> {
  const parts = [examineModels, examineSearch, examineMcpServers].map((examine) => examine(settings, calls, signal));
  return redact((await Promise.all(parts)).flat());
}
