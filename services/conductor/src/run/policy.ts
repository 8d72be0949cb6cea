import type { Caps, Preset, RunRequest, Verification } from "@tutti/contract";

/** The rules read these fields, and never a preset's name. */
export type Policy = {
  verification?: Verification;
  /** The lowest tier for a change that no check vouches for. */
  uncheckedChange: Verification;
  followUps: number;
  repairs: number;
};

type PresetDefinition = Policy & { team: Pick<Caps, "agents" | "concurrency" | "depth"> };

const PRESETS: Record<Preset, PresetDefinition> = {
  adaptive: { uncheckedChange: "V2", followUps: 1, repairs: 2, team: { agents: 4, concurrency: 3, depth: 1 } },
};

const BUDGET = { modelCalls: 1000, tokens: 20_000_000, usd: 10, seconds: 2 * 3600, turns: 100 };

export function resolvePolicy(request: Pick<RunRequest, "policy" | "caps">): { policy: Policy; caps: Caps } {
  const { preset = "adaptive", ...overrides } =
    typeof request.policy === "string" ? { preset: request.policy } : (request.policy ?? {});
  const { team, ...policy } = PRESETS[preset];
  const fanout = request.caps?.agents ?? team.agents;
  return { policy: { ...policy, ...overrides }, caps: { ...team, ...BUDGET, fanout, ...request.caps } };
}
