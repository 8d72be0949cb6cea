import { resolvePolicy } from "../policy.ts";
import { start } from "../start.ts";
import { step } from "../step.ts";

const BACKED = { citations: [], unbacked: [] };

export const built = { kind: "report", report: { status: "complete", result: "Done." }, edits: [{}], ...BACKED };
export const answered = { kind: "answer", answer: { answer: "The answer." }, ...BACKED };
export const passed = { kind: "verdict", verdict: { verdict: "pass" }, ...BACKED };
export const merged = { kind: "merge", files: [{ path: "a.ts" }], conflicts: [], originals: [] };
export const checked = (command, passed) => ({
  kind: "checks",
  runs: [{ command, passed }],
  withOriginals: [],
  withoutNewTests: [],
});

/** A run whose agents the test plays, one outcome at a time. Its state is never stored, as in a conductor's cache. */
export function scenario({ policy, caps, ...request }) {
  const given = { charter: { task: "task", snapshot: "files" }, models: {}, roles: [], warnings: [] };
  const jobs = new Map();
  const run = {
    tick: (at) => take(step(run.state, { type: "tick" }, at)),
    hear: (agent, outcome) =>
      take(step(run.state, { type: "outcome", agent, assignment: jobs.get(agent), outcome }, 0)),
  };
  function take({ state, effects }) {
    for (const { agent, number } of effects.assign) jobs.set(agent, number);
    return Object.assign(run, { state, effects });
  }
  return take(start({ ...given, ...request, ...resolvePolicy({ policy, caps }) }, 0));
}
