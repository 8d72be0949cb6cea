import { type Caps, InputError, type SomeCaps } from "@tutti/contract";

const CEILINGS: Caps = {
  agents: 1000,
  concurrency: 256,
  depth: 8,
  fanout: 1000,
  modelCalls: 1_000_000,
  tokens: 100_000_000_000,
  usd: 10_000,
  seconds: 30 * 86_400,
  turns: 10_000,
};

/** A cap that was asked for above its ceiling is refused. A default above it is lowered. */
export function withinCeilings(caps: Caps, asked: SomeCaps = {}, operators: SomeCaps): Caps {
  const ceilings = { ...CEILINGS, ...operators };
  const lowered = { ...caps };
  for (const name of Object.keys(ceilings) as (keyof Caps)[]) {
    if ((asked[name] ?? 0) > ceilings[name]) {
      throw InputError.at(`caps.${name}`, `is above this service's ceiling of ${ceilings[name]}`, "above_ceiling");
    }
    lowered[name] = Math.min(caps[name], ceilings[name]);
  }
  return lowered;
}
