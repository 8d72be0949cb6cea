import {
  type BUILT_IN_PRESETS,
  type Caps,
  InputError,
  nearest,
  type Policy,
  type PolicyOverrides,
  type RunRequest,
  type SomeCaps,
} from "@tutti/contract";

type Preset = PolicyOverrides & { caps?: SomeCaps };

const DEFAULTS: Policy = {
  planner: "lead",
  memory: false,
  approvePlan: false,
  schedule: "ready",
  brief: "prose",
  overflow: false,
  followUps: 1,
  repairs: 2,
  whenStuck: "take-over",
  barrenRounds: 0,
  reviewFor: ["unchecked-change"],
  reviewV2: [["verifier"]],
  reviewV3: [["verifier"]],
  unitReviews: false,
  shows: "summary",
};

const DEFAULT_CAPS = {
  agents: 4,
  concurrency: 3,
  depth: 1,
  modelCalls: 1000,
  tokens: 20_000_000,
  usd: 10,
  seconds: 2 * 3600,
  turns: 100,
};

const BUILT_IN: Record<(typeof BUILT_IN_PRESETS)[number], Preset> = {
  adaptive: {},
  phased: { caps: { agents: 12, concurrency: 5 }, schedule: "groups", repairs: 1, reviewFor: [], shows: "items" },
  gated: {
    caps: { agents: 15 },
    memory: true,
    brief: "packet",
    overflow: true,
    whenStuck: "ask",
    reviewFor: ["change"],
    reviewV2: [["spec", "code"], ["reflector"]],
    reviewV3: [["spec", "code"], ["reflector"]],
    shows: "dispatch",
  },
  recursive: {
    caps: { agents: 12, concurrency: 5, depth: 2, fanout: 5 },
    planner: "routed",
    whenStuck: "report",
    barrenRounds: 2,
    reviewFor: ["change", "two-workers"],
    shows: "answer",
  },
  campaign: {
    caps: { agents: 20, concurrency: 5 },
    planner: "architect",
    whenStuck: "ask",
    reviewFor: ["elevated-change"],
    reviewV2: [["skeptic"]],
    reviewV3: [["correctness", "security", "performance"]],
    unitReviews: true,
    shows: "plan",
  },
};

/** The request's fields win over its preset's, and those over the preset's that it builds on. */
export function resolvePolicy(
  request: Pick<RunRequest, "policy" | "caps">,
  operators: Record<string, Preset> = {},
): { policy: Policy; caps: Caps } {
  const asked: Preset = typeof request.policy === "string" ? { preset: request.policy } : (request.policy ?? {});
  const layers = [...lineage(asked.preset ?? "adaptive", operators), { ...asked, caps: request.caps }];
  const { preset: _, caps: __, ...policy } = Object.assign({}, DEFAULTS, ...layers) as Policy & Preset;
  const caps: typeof DEFAULT_CAPS = Object.assign({}, DEFAULT_CAPS, ...layers.map((layer) => layer.caps));
  return { policy, caps: { fanout: caps.agents, ...caps } };
}

/** A preset of the operator's may have a built-in one's name, and then adjusts it. */
function lineage(asked: string, operators: Record<string, Preset>, heirs: string[] = []): Preset[] {
  const name = asked.trim().toLowerCase();
  const [key = "", own] = Object.entries(operators).find(([known]) => known.toLowerCase() === name) ?? [];
  const builtIn = Object.entries(BUILT_IN).find(([known]) => known === name)?.[1];
  if (own && !heirs.includes(key))
    return [...lineage(own.preset ?? (builtIn ? name : "adaptive"), operators, [...heirs, key]), own];
  if (builtIn) return [builtIn];
  if (own) throw InputError.at("policy", `its presets build on each other in a cycle: ${[...heirs, key].join(", ")}`);
  const known = [...new Set([...Object.keys(BUILT_IN), ...Object.keys(operators)])];
  const meant = nearest(name, known);
  const wantedBy = heirs.length > 0 ? `"${heirs.at(-1)}" builds on "${asked}", but ` : "";
  throw InputError.at(
    "policy",
    `${wantedBy}there is no preset "${asked}": ${meant ? `did you mean "${meant}"?` : `they are ${known.join(", ")}`}`,
  );
}
