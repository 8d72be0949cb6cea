import type { Caps, Citation, Policy } from "@tutti/contract";
import type { NamedRole } from "./roles.ts";

/** The name of a text that the run stores once: its charter, a contract, a package, or an assignment's outcome. */
export type DocumentKey = string;

export const CHARTER: DocumentKey = "charter";

export const outcomeKey = (agent: string, assignment: number): DocumentKey => `outcome.${assignment}.${agent}`;

/** Named roles are stored apart from the charter, since each agent needs at most one. */
export const roleKey = (name: string): DocumentKey => `role.${name}`;

/** It has no task if that was the same as the next run's. */
export type Earlier = { task?: string; answer?: string; gaps: string[]; citations: Citation[] };

/** What every agent of a run works under. It never changes. */
export type Charter = {
  task: string;
  acceptance?: string[];
  snapshot?: string;
  /** Files of the caller's that the snapshot lacks. */
  leftOut?: string[];
  setup?: string;
  protect?: string[];
  changesTests?: string;
  /** Research uses nothing published after this day. */
  asOf?: string;
  /** Whether the operator has set up a web search. */
  canSearch?: true;
  /** MCP tools that may run with no person's approval, though they are not read-only. */
  authorize?: string[];
  /** The MCP tools that the run's roles have. */
  mcp?: { tool: string; roles: string[]; needsApproval: boolean }[];
  /** The URLs in the plan that the user gave. */
  planUrls?: string[];
  /** The day on which the run began. */
  today: string;
  outputSchema?: Record<string, unknown>;
  /** The runs that this one continues, oldest first. */
  earlier?: Earlier[];
  caps: Caps;
  policy: Policy;
  roles: Pick<NamedRole, "name" | "base" | "description">[];
  /** The most workers that a first plan may have. */
  workerSeats: number;
  atOnce: number;
};
