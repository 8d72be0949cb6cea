import { closedObject, numeric } from "@tutti/contract";
import { z } from "zod";
import { dollars, flag, httpUrl, keyPart, listOf, marked, modelName, seconds, wholeNumber } from "../fields.ts";

const Price = closedObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});

const ModelLimits = closedObject({
  contextWindow: wholeNumber(1024).optional(),
  requestsPerMinute: wholeNumber(1).optional(),
  tokensPerMinute: wholeNumber(1).optional(),
});

const usdADay = numeric("a number of dollars").min(0).max(1_000_000).optional();
const tokensADay = wholeNumber(0).optional();

export const MODELS = {
  model: modelName.optional(),
  modelLead: modelName.optional(),
  modelFast: modelName.optional(),
  modelStrong: modelName.optional(),
  modelVerifier: modelName.optional(),
  modelUrl: marked(httpUrl.optional(), "operatorOnly", "secret"),
  modelKey: marked(z.string().optional(), "secret"),
  modelStream: flag.default(true),
  modelOutputTokens: wholeNumber(1).default(16_000),
  modelTimeoutSeconds: seconds.default(600),
  modelIdleSeconds: seconds.default(120),
  modelRetries: wholeNumber(0).max(20).default(3),
  prices: marked(z.record(modelName, Price).default({}), "structured"),
  modelLimits: marked(z.record(modelName, ModelLimits).default({}), "structured"),
  modelFallbacks: marked(z.record(modelName, listOf(modelName)).default({}), "structured"),
  confidentialModels: marked(listOf(modelName), "structured", "operatorOnly"),
  fleetModelCalls: wholeNumber(1).optional(),
  dailyUsd: usdADay,
  dailyTokens: tokensADay,
  dailyCaps: marked(z.record(keyPart, closedObject({ usd: usdADay, tokens: tokensADay })).default({}), "structured"),
};
