import type { Note } from "@tutti/shared/protocol";
import type { RunState } from "./state.ts";

export type Agent = {
  readonly id: string;
  /** How many assignments it has had. Only the outcome of the last one counts. */
  readonly assignments: number;
  /** `due`: it is to be assigned as soon as the rules allow. */
  readonly activity: "idle" | "due" | "busy";
  /** What it will be told with its next assignment. */
  readonly notes: readonly Note[];
};

export const newAgent = (id: string, ...notes: Note[]): Agent => ({ id, assignments: 0, activity: "idle", notes });

/** It hears these with its next assignment, whenever that comes. */
export const tell = (agent: Agent, ...notes: Note[]): Agent => ({ ...agent, notes: [...agent.notes, ...notes] });

/** The same, and it is assigned as soon as the rules allow. */
export const wake = (agent: Agent, ...notes: Note[]): Agent => ({
  ...tell(agent, ...notes),
  activity: agent.activity === "busy" ? "busy" : "due",
});

/** Work that is to start again has no agent yet. This holds its notes for whoever is hired. */
export const unhired = (...notes: Note[]): Agent => newAgent("", ...notes);

export function agentsOf({ lead, baseline, checker, design, reviewers, packages }: RunState): Agent[] {
  const all = [lead, baseline, checker, design?.author, design?.skeptic?.agent, ...reviewers.map(({ agent }) => agent)];
  for (const { agent, unitReview } of packages) all.push(agent, unitReview?.agent);
  return all.filter((agent) => agent !== undefined);
}
