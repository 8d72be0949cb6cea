import { InputError, type RunRequest } from "@tutti/contract";
import { familyOf, type Models } from "@tutti/models";
import { type Settings, type TierModels, tierModels, unusableModels } from "@tutti/shared";

import type { NewRun } from "../run/start.ts";

/** Fixes each tier's model for the life of a run, so that every process agrees on them. */
export class ModelChooser {
  private readonly settings: Settings;
  private readonly models: Models;
  private readonly problem: string | undefined;

  constructor(settings: Settings, models: Models) {
    this.settings = settings;
    this.models = models;
    this.problem = unusableModels(settings);
  }

  async choose({
    model,
    caps,
    dataSensitivity,
  }: RunRequest): Promise<Pick<NewRun, "models" | "confidentialModels" | "fallbacks" | "priced">> {
    const tiers = tierModels(this.settings);
    if (this.problem || !tiers) throw InputError.at("", this.problem ?? "", "no_model");
    const usual = model === undefined ? this.withIndependentReviewer(tiers) : this.only(model, tiers);
    const confidentialModels = this.keptToMarked(usual);
    const models = dataSensitivity === "confidential" ? confidentialModels : usual;
    if (!models)
      throw InputError.at(
        "dataSensitivity",
        "no model is marked for confidential work. Name one in TUTTI_CONFIDENTIAL_MODELS",
        "no_confidential_model",
      );
    if (model !== undefined && models.lead !== model)
      throw InputError.at("model", "is not marked for confidential work");

    const assigned = [...new Set([models, confidentialModels ?? models].flatMap((each) => Object.values(each)))];
    const fallbacks = await this.fallbacksOf(assigned);
    const names = [...assigned, ...fallbacks];
    const prices = await Promise.all(names.map((name) => this.models.priceOf(name)));
    const unpriced = names.find((_, place) => !prices[place]);
    if (unpriced && caps?.usd !== undefined) {
      const advice = "Give its price in the `prices` setting, or cap tokens instead.";
      throw InputError.at(
        "caps.usd",
        `cannot be enforced: the price of ${unpriced} is not known. ${advice}`,
        "no_price",
      );
    }
    return { models, confidentialModels, ...(fallbacks.length > 0 && { fallbacks }), priced: prices.some(Boolean) };
  }

  /** A fallback that could never be used is refused now, and not found out in the middle of an outage. */
  private async fallbacksOf(names: string[]): Promise<string[]> {
    const fallbacks: string[] = [];
    for (const name of names) {
      for (const fallback of this.settings.modelFallbacks[name] ?? []) {
        const reason = await this.models.whyNoFallback(name, fallback);
        if (reason) throw InputError.at("", reason, "no_price");
        fallbacks.push(fallback);
      }
    }
    return fallbacks;
  }

  /** Each tier keeps its model if that is marked for confidential work, and otherwise gets the first that is. */
  private keptToMarked({ lead, fast, strong, verifier }: TierModels): TierModels | undefined {
    const marked = this.settings.confidentialModels;
    const [first] = marked;
    if (!first) return undefined;
    const kept = (name: string): string => (marked.includes(name) ? name : first);
    return { lead: kept(lead), fast: kept(fast), strong: kept(strong), verifier: kept(verifier) };
  }

  private only(name: string, tiers: TierModels): TierModels {
    const known = new Set([this.settings.model ?? [], Object.values(tiers), this.settings.confidentialModels].flat());
    if (!known.has(name)) throw InputError.at("model", `must be one that is set up here: ${[...known].join(", ")}`);
    return { lead: name, fast: name, strong: name, verifier: name };
  }

  /** Unless the operator chose the reviewer's model, it is of another family than the lead's when one is set up. */
  private withIndependentReviewer(tiers: TierModels): TierModels {
    if (this.settings.modelVerifier) return tiers;
    const other = [tiers.verifier, tiers.strong, tiers.fast].find((name) => familyOf(name) !== familyOf(tiers.lead));
    return { ...tiers, verifier: other ?? tiers.verifier };
  }
}
