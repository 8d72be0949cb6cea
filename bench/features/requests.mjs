// The runs that the features start, and what each must come to.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { wentWrong } from "../calls.mjs";
import { filesOf, times } from "./inputs.mjs";
import { ANSWER, objectiveOf, READS, taskOf } from "./script.mjs";

export const CAPS = { agents: 1000, concurrency: 16, modelCalls: 100_000, tokens: 1e10, turns: 1000 };

export const workspaceOf = (files) => ({ files: filesOf(files, randomUUID()) });

/** In chains of five. */
export const planOf = (packages, role = "specialist") => ({
  goal: "Survey the bridges",
  packages: times(packages, (part) => ({
    id: `part-${part}`,
    role,
    objective: objectiveOf(part),
    dependsOn: part % 5 ? [`part-${part - 1}`] : [],
  })),
});

/** Each package reads some files, and quotes one. */
export const surveyOf = (play, packages, policy) => ({
  task: taskOf(play, packages),
  workspace: workspaceOf(packages + READS),
  plan: planOf(packages),
  policy: { verification: "V2", ...policy },
  caps: CAPS,
});

export function completed(run) {
  if (run.status !== "completed" || (run.result ?? run).answer !== ANSWER) throw wentWrong(run);
  return run;
}

export function waiting(run, reason) {
  if (run.waiting?.reason !== reason) throw wentWrong(run);
  return run;
}

export const quotesFound = (citations, count) =>
  assert.equal(citations.filter(({ backing }) => backing === "quote found").length, count);
