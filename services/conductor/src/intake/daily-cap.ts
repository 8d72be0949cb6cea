import { InputError } from "@tutti/contract";
import { Models } from "@tutti/models";
import {
  type Backbone,
  dailyCapOf,
  modelOptions,
  spendToday,
  tierModels,
  tooLittleLeft,
  whyUnenforceable,
} from "@tutti/shared";

export type DayRefusal = { message: string; retryAfterSeconds: number };

/** About what the lead's first call reserves for the shortest task. With less left, a run could only wait. */
const FIRST_CALL = { input: 8000, output: 1024 };

/** Gives the function that says why a tenant may start no run today, if it may not. With no cap it asks Redis nothing. */
export function dailyCapGate(backbone: Backbone): (tenant: string) => Promise<DayRefusal | undefined> {
  const { settings } = backbone;
  const models = new Models(modelOptions(settings));
  return async (tenant) => {
    const cap = dailyCapOf(settings, tenant);
    const tiers = cap && tierModels(settings);
    if (!cap || !tiers) return undefined;
    for (const name of new Set(Object.values(tiers))) {
      const reason = (await models.priceOf(name)) ? undefined : whyUnenforceable(tenant, cap, name);
      if (reason) throw InputError.at("", reason, "no_price");
    }

    const { input, output } = FIRST_CALL;
    const price = (await models.priceOf(tiers.lead))?.ceiling(input) ?? { input: 0, output: 0 };
    const needed = { usd: input * price.input + output * price.output, tokens: input + output };
    const spent = await spendToday(backbone, tenant);
    const bound = (["usd", "tokens"] as const).find((each) => spent[each] + needed[each] > (cap[each] ?? Infinity));
    if (!bound) return undefined;
    return {
      message: `${tooLittleLeft(tenant, cap, bound)} to start a run. The next day begins at ${spent.resetsAt}.`,
      retryAfterSeconds: Math.ceil((Date.parse(spent.resetsAt) - Date.now()) / 1000),
    };
  };
}
