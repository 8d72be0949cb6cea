import { Models } from "@tutti/models";
import { type Backbone, CallSlots, CoolDowns, modelOptions } from "@tutti/shared";

/** The models, and the limits on them that all processes share. */
export type Fleet = {
  models: Models;
  retries: number;
  coolDowns: CoolDowns;
  callSlots: CallSlots | undefined;
  close(): Promise<void>;
};

export async function openFleet({ settings, redis, keys, channels }: Backbone): Promise<Fleet> {
  const models = new Models(modelOptions(settings));
  const coolDowns = await CoolDowns.open(redis, keys, channels, settings.stack);
  const { fleetModelCalls } = settings;
  const callSlots = fleetModelCalls ? await CallSlots.open(redis, keys, channels, fleetModelCalls) : undefined;
  const close = async (): Promise<void> => {
    callSlots?.close();
    await models.close();
  };
  return { models, retries: settings.modelRetries, coolDowns, callSlots, close };
}
