import type { Backbone } from "../backbone.ts";
import type { Settings } from "../settings/index.ts";
import { SERVICE_ROLES, type ServiceRole } from "./bus.ts";

const SLOWEST_BEAT_MS = 2000;
/** One late beat must not make a role missing. */
const FEWEST_BEATS = 4;

export const beatMs = ({ missingRoleSeconds }: Settings): number =>
  Math.min(SLOWEST_BEAT_MS, (missingRoleSeconds * 1000) / FEWEST_BEATS);

const channelOf = ({ keys, settings }: Backbone): string => keys.channel(`roles:${settings.stack}`);

/** Says which roles this process serves, until it is stopped. A beat is published and not stored, so it costs no disk. */
export function startHeartbeat(backbone: Backbone, roles: readonly ServiceRole[]): () => void {
  const { redis, settings } = backbone;
  const beat = (): void => {
    if (redis.status === "ready") redis.publish(channelOf(backbone), JSON.stringify(roles)).catch(() => {});
  };
  beat();
  const timer = setInterval(beat, beatMs(settings)).unref();
  return () => clearInterval(timer);
}

/** Which roles have gone silent. Silence is counted in beats, so that a sleep of this machine does not add to it. */
export class RollCall {
  private readonly backbone: Backbone;
  private readonly silentBeats = new Map<ServiceRole, number>();

  private constructor(backbone: Backbone) {
    this.backbone = backbone;
  }

  static async open(backbone: Backbone): Promise<RollCall> {
    const rollCall = new RollCall(backbone);
    await backbone.channels.listen(channelOf(backbone), {
      message: (payload) => {
        for (const role of JSON.parse(payload) as ServiceRole[]) rollCall.silentBeats.delete(role);
      },
      missed: () => rollCall.silentBeats.clear(),
    });
    return rollCall;
  }

  /** To be called once for each beat. Nobody can be heard while Redis is away, so that time does not count. */
  count(): void {
    if (this.backbone.redis.status !== "ready") this.silentBeats.clear();
    else for (const role of SERVICE_ROLES) this.silentBeats.set(role, (this.silentBeats.get(role) ?? 0) + 1);
  }

  isMissing(role: ServiceRole): boolean {
    const { settings } = this.backbone;
    return (this.silentBeats.get(role) ?? 0) * beatMs(settings) > settings.missingRoleSeconds * 1000;
  }
}
