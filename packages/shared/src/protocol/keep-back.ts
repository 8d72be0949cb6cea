import type { Caps } from "@tutti/contract";

/** The part of each cap that workers may not touch, so that a run that hits one can still answer and be reviewed. */
export function keepBack(caps: Caps): Pick<Caps, "modelCalls" | "tokens" | "usd" | "seconds"> {
  return {
    modelCalls: Math.min(Math.floor(caps.modelCalls / 4), Math.max(2, Math.floor(caps.modelCalls / 50))),
    tokens: Math.min(Math.floor(caps.tokens / 4), 1_000_000),
    usd: caps.usd / 4,
    seconds: Math.min(caps.seconds / 4, 600),
  };
}
