import { agentsOf } from "../../run/agents.ts";
import type { RunState } from "../../run/state.ts";
import type { Routing } from "./mask.ts";

export function routingOf(state: RunState, known: readonly string[], otherModels: string[] = []): Routing {
  const { packages, reviewers, models, fallbacks = [] } = state;
  return {
    packages: [...packages, ...agentsOf(state)].map(({ id }) => id),
    roles: [...packages.flatMap(({ role, baseRole }) => [role, baseRole]), ...reviewers.map(({ lens }) => lens)],
    models: [...new Set([...Object.values(models), ...fallbacks, ...otherModels])].flatMap((model) => [
      model,
      model.slice(model.indexOf("/") + 1),
    ]),
    known,
  };
}
