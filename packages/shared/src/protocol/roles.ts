export const WORKER_ROLES = ["explorer", "specialist", "builder", "scout", "orchestrator"] as const;

export type WorkerRole = (typeof WORKER_ROLES)[number];

export const BASE_ROLES = [...WORKER_ROLES, "lead", "architect", "planner", "verifier"] as const;
export type Role = (typeof BASE_ROLES)[number];

/** A role from the settings or from an agent file. It extends a base role, and can only narrow it. */
export type NamedRole = {
  /** In lower case. */
  name: string;
  base: WorkerRole;
  /** What the lead is told of it. */
  description: string;
  /** Added to the base role's prompt. */
  prompt?: string;
  /** Of the base role's tools, the only ones that it keeps. */
  tools?: string[];
  tier?: "fast" | "strong";
};

/** The roles of packages that the rules make themselves: a builder that tidies, and a specialist that condenses reports. */
export const CLEANUP = "cleanup";
export const DIGEST = "digest";
