import { closedObject } from "@tutti/contract";
import { z } from "zod";
import { dollars, flag, httpUrl, listOf, marked, modelName, seconds, wholeNumber } from "../fields.ts";

const Price = closedObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
});

const ModelLimits = closedObject({
  contextWindow: wholeNumber(1024).optional(),
});

export const MODELS = {
  model: modelName.optional(),
  modelLead: modelName.optional(),
  modelFast: modelName.optional(),
  modelStrong: modelName.optional(),
  modelVerifier: modelName.optional(),
  modelUrl: marked(httpUrl.optional(), "operatorOnly"),
  modelKey: z.string().optional(),
  modelStream: flag.default(true),
  modelOutputTokens: wholeNumber(1).default(16_000),
  modelTimeoutSeconds: seconds.default(600),
  modelIdleSeconds: seconds.default(120),
  modelRetries: wholeNumber(0).max(20).default(3),
  prices: marked(z.record(modelName, Price).default({}), "structured"),
  modelLimits: marked(z.record(modelName, ModelLimits).default({}), "structured"),
  confidentialModels: marked(listOf(modelName), "structured", "operatorOnly"),
  fleetModelCalls: wholeNumber(1).optional(),
};
