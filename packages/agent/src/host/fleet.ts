import { Models } from "@tutti/models";
import {
  type Backbone,
  CallSlots,
  CoolDowns,
  DailySpend,
  FailedAttempts,
  modelOptions,
  RateLimits,
  type Settings,
} from "@tutti/shared";

/** The models, and the limits on them that all processes share. */
export type Fleet = {
  models: Models;
  retries: number;
  failedAttempts: FailedAttempts;
  limits: Settings["modelLimits"];
  fallbacks: Settings["modelFallbacks"];
  confidentialModels: string[];
  coolDowns: CoolDowns;
  callSlots: CallSlots | undefined;
  rateLimits: RateLimits;
  dailySpend: DailySpend;
  close(): Promise<void>;
};

export async function openFleet(backbone: Backbone): Promise<Fleet> {
  const { settings, redis, keys, channels } = backbone;
  const models = new Models(modelOptions(settings));
  const coolDowns = await CoolDowns.open(redis, keys, channels, settings.stack);
  const { fleetModelCalls } = settings;
  const callSlots = fleetModelCalls ? await CallSlots.open(redis, keys, channels, fleetModelCalls) : undefined;
  const dailySpend = new DailySpend(backbone);
  return {
    models,
    retries: settings.modelRetries,
    failedAttempts: new FailedAttempts(backbone),
    limits: settings.modelLimits,
    fallbacks: settings.modelFallbacks,
    confidentialModels: settings.confidentialModels,
    coolDowns,
    callSlots,
    rateLimits: new RateLimits(backbone),
    dailySpend,
    async close() {
      dailySpend.flush();
      callSlots?.close();
      await models.close();
    },
  };
}
