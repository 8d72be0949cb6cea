import { z } from "zod";
import { parseRedisUrl } from "../../redis/address.ts";
import { keyPart, marked, seconds, wholeNumber } from "../fields.ts";

const redisUrl = z.string().superRefine((url, context) => {
  try {
    parseRedisUrl(url);
  } catch (error) {
    context.addIssue((error as Error).message);
  }
});

function passwordsIn(url: string): unknown {
  const { password, sentinelPassword } = parseRedisUrl(url);
  return [password, sentinelPassword];
}

export const REDIS = {
  redisUrl: marked(redisUrl.optional(), "operatorOnly", { secret: passwordsIn }),
  redisFullPercent: wholeNumber(1).max(100).default(80),
  redisWaitSeconds: seconds.default(30),
  redisPrefix: keyPart.default("tutti"),
  stack: keyPart.default("main"),
  concurrency: wholeNumber(1).default(256),
  stopSeconds: seconds.default(25),
};
