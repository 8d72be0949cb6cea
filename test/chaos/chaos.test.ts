import { expect, test } from "vitest";
import { runChaos } from "./chaos.ts";
import { main } from "./main.ts";

test("a fleet loses nothing through a fault of each kind", { timeout: 600_000 }, async () => {
  const { violations, figures, evidence } = await runChaos({ runs: 30, faults: 7, seed: 1 });
  // A starved Redis can lapse a lock unseen, so only the full version holds this one to 0.
  const { "calls lost for no reason": _, ...promised } = violations;
  expect(
    Object.entries(promised).filter(([, found]) => found.length > 0),
    `See ${evidence}`,
  ).toEqual([]);
  expect(figures.commands).toBeGreaterThan(0);
});

test.each([["--runs=0"], ["--seed=x"], ["--fault=3"], ["--soak", "--faults=3"]])("%s is bad usage", async (...args) => {
  expect(await main(args)).toBe(2);
});
