import { expect, test } from "vitest";
import { NODE, positionsOf } from "./layout.ts";

const keys = (count) => Array.from({ length: count }, (_, place) => `p${place}`);
const tangle = (count) =>
  keys(count).flatMap((to, place) =>
    [7 + (place % 5), 30].filter((back) => back <= place).map((back) => ({ from: `p${place - back}`, to })),
  );

test.each([
  [30, "LR", "x"],
  [500, "LR", "x"],
  [500, "TB", "y"],
])("each of %i members has a place of its own, after all its inputs (%s)", (count, direction, axis) => {
  const arrows = tangle(count);
  const positions = positionsOf(keys(count), arrows, direction);
  const points = keys(count).map((key) => positions.get(key));
  const overlaps = (a, b) => a !== b && Math.abs(a.x - b.x) < NODE.width && Math.abs(a.y - b.y) < NODE.height;
  expect(points.filter((a) => points.some((b) => overlaps(a, b)))).toEqual([]);
  expect(arrows.filter(({ from, to }) => positions.get(from)[axis] >= positions.get(to)[axis])).toEqual([]);
});

test("a large plan begins in the corner where its view opens", () => {
  expect([...positionsOf(keys(500), tangle(500), "LR").values()]).toContainEqual({ x: 0, y: 0 });
});
