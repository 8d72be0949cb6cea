import { solveAlone } from "./alone.ts";
import { solveWithTutti } from "./team.ts";

const ARMS = { "One agent": solveAlone, Tutti: solveWithTutti };

/** Gives each task to each arm in turn, so that a change in the model's speed falls on both. */
export async function* attemptAll(ground, tasks, caps) {
  for (const task of tasks) for (const arm of Object.keys(ARMS)) yield await attempt(ground, arm, task, caps);
}

async function attempt(ground, arm, { id, task, files, checks, judge }, caps) {
  // One agent may take as many turns as the whole team has calls.
  const request = { task, workspace: { files }, checks, caps: { turns: caps.modelCalls, ...caps } };
  const startedAt = performance.now();
  const { status, answer, notes, usage, isModelAtFault, ...change } = await ARMS[arm](ground, request);
  const seconds = (performance.now() - startedAt) / 1000;
  const tokens = usage.inputTokens + usage.outputTokens;
  if (isModelAtFault && tokens === 0) throw new Error(`The model gave no reply: ${notes}`);

  const written = await writtenBy(change);
  const kept = Object.entries({ ...files, ...written }).filter(([, text]) => text !== null);
  const solved = await judge({ answer, files: Object.fromEntries(kept) }, ground.run);
  return { task: id, arm, status, solved, calls: usage.modelCalls, tokens, seconds, answer, written, notes };
}

/** The text of each changed file, or null for a deleted one. */
async function writtenBy({ edits, read }) {
  const texts = edits.map(async ({ path, after }) => [path, after && Buffer.from(await read(after)).toString()]);
  return Object.fromEntries(await Promise.all(texts));
}
