import { z } from "zod";
import { filledText, text } from "./fields.ts";
import { LIMITS } from "./limits.ts";

export const Evidence = z.object({
  claim: filledText(LIMITS.shortTextChars),
  source: filledText(LIMITS.pathChars),
  quote: text(LIMITS.shortTextChars).optional(),
  date: text(LIMITS.nameChars).optional(),
  confidence: z.enum(["low", "medium", "high"]).optional(),
});
export type Evidence = z.infer<typeof Evidence>;

/** Evidence after the challenge. "quote found" says that the words are in the source, not that the claim is true. */
export const Citation = Evidence.extend({ backing: z.enum(["quote found", "source seen"]) });
export type Citation = z.infer<typeof Citation>;
