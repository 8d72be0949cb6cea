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

export const wake = (agent: Agent, ...notes: Note[]): Agent => ({
  ...agent,
  activity: agent.activity === "busy" ? "busy" : "due",
  notes: [...agent.notes, ...notes],
});

export function agentsOf({ lead, baseline, checker, design, reviewers, packages }: RunState): Agent[] {
  const all = [lead, baseline, checker, design?.author, design?.skeptic?.agent, ...reviewers.map(({ agent }) => agent)];
  for (const { agent, unitReview } of packages) all.push(agent, unitReview?.agent);
  return all.filter((agent) => agent !== undefined);
}
