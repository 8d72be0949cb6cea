import fc from "fast-check";

/** Seeded choices, so that a failing world can be run again. */
export function dice(seed) {
  const stream = fc.sample(fc.noBias(fc.infiniteStream(fc.nat(999_999))), { seed, numRuns: 1 })[0];
  const below = (bound) => stream.next().value % bound;
  return {
    below,
    chance: (percent) => below(100) < percent,
    pick: (items) => items[below(items.length)],
  };
}
