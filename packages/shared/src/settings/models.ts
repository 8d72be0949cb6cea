import { type ModelOptions, Models } from "@tutti/models";
import { redactMessage } from "../access/secrets.ts";
import { type Settings, variableOf } from "./schema.ts";

const TIER_SETTINGS = {
  lead: "modelLead",
  fast: "modelFast",
  strong: "modelStrong",
  verifier: "modelVerifier",
} as const;

export type Tier = keyof typeof TIER_SETTINGS;
export type TierModels = Record<Tier, string>;

export function modelOptions(settings: Settings): ModelOptions {
  return {
    url: settings.modelUrl,
    key: settings.modelKey,
    stream: settings.modelStream,
    maxOutputTokens: settings.modelOutputTokens,
    timeoutSeconds: settings.modelTimeoutSeconds,
    idleSeconds: settings.modelIdleSeconds,
    prices: settings.prices,
    limits: settings.modelLimits,
    redact: redactMessage,
    env: process.env,
  };
}

/** Each tier's model, or undefined while a tier has none. */
export function tierModels({ model, ...settings }: Settings): TierModels | undefined {
  const { modelLead: lead = model, modelFast: fast = model } = settings;
  const { modelStrong: strong = model, modelVerifier: verifier = model } = settings;
  return lead && fast && strong && verifier ? { lead, fast, strong, verifier } : undefined;
}

/** Every model that a run may call, fallbacks included. */
export function modelsNamed(settings: Settings): string[] {
  const assigned = [...Object.values(tierModels(settings) ?? {}), ...settings.confidentialModels];
  return [...new Set([...assigned, ...assigned.flatMap((name) => settings.modelFallbacks[name] ?? [])])];
}

/** What must be set before a task can run, if anything. */
export function unusableModels(settings: Settings): string | undefined {
  const tiers = tierModels(settings);
  if (!tiers) {
    const unset = Object.values(TIER_SETTINGS).filter((name) => !settings[name]);
    if (unset.length < 4)
      return `Some tiers have no model. Set TUTTI_MODEL, or ${unset.map(variableOf).join(" and ")}.`;
    return [
      "No model is set. Set TUTTI_MODEL to provider/name, and that provider's key. For example:",
      "  TUTTI_MODEL=anthropic/NAME with ANTHROPIC_API_KEY",
      "  TUTTI_MODEL=openai/NAME with OPENAI_API_KEY",
      "  TUTTI_MODEL=ollama/NAME for a local model",
      "  TUTTI_MODEL=openai-compatible/NAME with TUTTI_MODEL_URL",
      "`tutti demo` needs no model.",
    ].join("\n");
  }
  const models = new Models(modelOptions(settings));
  return modelsNamed(settings)
    .map((name) => models.check(name))
    .find((problem) => problem !== undefined);
}
