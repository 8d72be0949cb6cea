import type { Transition } from "../run/change.ts";

/** Two steps as one, which has the same effect as the first and then the second. */
export function joined(first: Transition, second: Transition): Transition {
  const { documents, stop, assign } = second.effects;
  const superseded = new Set([...stop, ...assign.map(({ agent }) => agent)]);
  return {
    state: second.state,
    events: [...first.events, ...second.events],
    effects: {
      documents: { ...first.effects.documents, ...documents },
      stop: [...first.effects.stop, ...stop],
      assign: [...first.effects.assign.filter(({ agent }) => !superseded.has(agent)), ...assign],
    },
  };
}
