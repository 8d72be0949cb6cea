import { expect, test } from "vitest";
import { criticalPath } from "./critical-path.ts";

/** Each member is `[key, spans, more]`, and each span `[from, to]`. */
function pathOf(rows, now = 100) {
  const members = rows.map(([key, spans, more]) => ({
    key,
    dependsOn: [],
    spans: spans.map(([from, to]) => ({ from, to, key })),
    ...more,
  }));
  return [...criticalPath(members, now)].map(({ key }) => key).reverse();
}

test("the path goes through whatever each stretch waited for, and leaves out what ran alongside", () => {
  const lead = [
    "agent:lead",
    [
      [0, 5],
      [40, 50],
    ],
  ];
  const packages = [
    ["package:quick", [[5, 10]]],
    ["package:slow", [[5, 30]]],
    ["package:last", [[30, 40]]],
  ];
  expect(pathOf([lead, ...packages])).toEqual(["agent:lead", "package:slow", "package:last", "agent:lead"]);
});

test("of two that end together the dependency counts, and work under way ends now", () => {
  const rows = [
    ["package:a", [[0, 10]]],
    ["package:b", [[0, 10]]],
  ];
  for (const key of ["package:a", "package:b"])
    expect(pathOf([...rows, ["package:c", [[10]], { dependsOn: [key] }]])).toEqual([key, "package:c"]);
});

test("an orchestrator's time is its packages', and stretches of no length end the walk too", () => {
  const child = ["package:child", [[2, 20]], { parent: "package:boss" }];
  expect(pathOf([["package:boss", [[0, 25]]], child, ["agent:checks", [[25, 25]]]])).toEqual([
    "package:child",
    "agent:checks",
  ]);
});
