import { z } from "zod";
import { keyPart, marked, seconds, wholeNumber } from "../fields.ts";

export const REDIS = {
  redisUrl: marked(
    z
      .string()
      .regex(/^(rediss?:\/\/.|unix:\/\/\/.)/, "must start with redis://, rediss:// or unix:///")
      .refine((url) => URL.canParse(url), "is not a valid URL; percent-encode any special character in its password")
      .optional(),
    "operatorOnly",
  ),
  redisWaitSeconds: seconds.default(30),
  redisPrefix: keyPart.default("tutti"),
  stack: keyPart.default("main"),
  concurrency: wholeNumber(1).default(256),
  stopSeconds: seconds.default(25),
};
