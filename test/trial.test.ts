import { expect, test } from "vitest";
import { brokenPromises } from "../scripts/trial/judge.mjs";

const caps = { modelCalls: 2, tokens: 100, agents: 1, seconds: 10 };
const usage = { modelCalls: 2, inputTokens: 80, outputTokens: 20, agents: 1 };
const run = { status: "failed", createdAt: "2030-01-01T00:00:00Z", finishedAt: "2030-01-01T00:00:10Z", usage };
const calls = [{ tokens: 50 }, { tokens: 50 }];

test("the local trial accepts a run that fails its task right at its caps", () => {
  expect(brokenPromises(run, calls, caps)).toEqual([]);
});

test.each([
  ["did not end", { status: "running" }, calls],
  ["never tried", {}, [{ tokens: 0, refused: true }]],
  ["cap on tokens", { usage: { ...usage, forfeitedTokens: 1 } }, calls],
  ["cap on tokens", {}, [{ tokens: 101 }]],
  ["cap on modelCalls", {}, [...calls, { tokens: 0 }]],
  ["cap on agents", { usage: { ...usage, agents: 2 } }, calls],
  ["cap on seconds", { finishedAt: "2030-01-01T00:00:13Z" }, calls],
])("the local trial fails with %j", (fault, change, seen) => {
  expect(brokenPromises({ ...run, ...change }, seen, caps)).toEqual([expect.stringContaining(fault)]);
});
