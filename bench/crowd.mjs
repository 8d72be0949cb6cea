// Many standard runs in flight at once, on a slow model.
import { call, inLanes, isStandard, STANDARD_CALLS, submitStandardRun } from "./calls.mjs";
import { rounded, sum } from "./figures.mjs";
import { startStack } from "./stack.mjs";

const LANES = 32;
const MOST_MB = 2000;
const PATIENCE_SECONDS = 900;

async function measureSize(runs, { concurrency, quick, profile }, score) {
  const replyMs = quick ? 100 : 2000;
  const settings = { TUTTI_CONCURRENCY: `${concurrency.at(-1)}` };
  const stack = await startStack({ stream: true, profile, model: { replyMs }, settings });
  const forEachRun = (work) => inLanes(LANES, (begun) => begun < runs, work);
  const before = await stack.counters();
  const began = performance.now();
  const seconds = () => (performance.now() - began) / 1000;

  // Otherwise the first runs would end before the last had begun.
  await stack.model.hold();
  const ids = await forEachRun(async () => (await submitStandardRun(stack)).id);
  const submitSeconds = seconds();
  await stack.model.release();
  const outcomes = await forEachRun(async (place) => {
    const wait = Math.max(0, Math.floor(PATIENCE_SECONDS - seconds()));
    const run = await call(stack, `/v1/runs/${ids[place]}?wait=${wait}`);
    // A call that a lapsed lock made the run repeat is counted below, and fails nothing.
    return { isDone: run.status === "completed", isStandard: isStandard(run) };
  });
  const allSeconds = seconds();
  const [after, peaks, cpu] = [await stack.counters(), stack.peaks(), stack.cpu()];
  await stack.stop();

  const completed = outcomes.filter(({ isDone }) => isDone).length;
  if (after.calls < completed * STANDARD_CALLS) throw new Error(`${completed} runs made only ${after.calls} calls.`);
  const mb = (bytes) => Math.round(bytes / 1e6);
  score(`${runs} runs in flight on a ${replyMs / 1000} s model`, {
    figure: `${completed} completed, ${mb(after.peakBytes)} MB`,
    target: `all, under ${MOST_MB} MB`,
    isMet: completed === runs && mb(after.peakBytes) < MOST_MB,
  });
  return {
    Completed: completed,
    "Of them with exactly 12 calls": outcomes.filter((outcome) => outcome.isStandard).length,
    "Seconds to submit all": rounded(submitSeconds),
    "Seconds until all had ended": rounded(allSeconds),
    "Model calls": after.calls,
    "Most model calls at once": after.mostAtOnce,
    "CPU ms a run": rounded(sum(Object.entries(cpu).map(([name, ms]) => ms - before[name])) / runs),
    ...Object.fromEntries(Object.entries(peaks).map(([name, bytes]) => [`Peak MB, ${name}`, mb(bytes)])),
    "Peak MB, Redis": mb(after.mostStored),
  };
}

export async function measureCrowd(options, score) {
  const table = {};
  for (const runs of options.runs) {
    const rows = await measureSize(runs, options, score);
    for (const [row, value] of Object.entries(rows)) table[row] = { ...table[row], [`${runs} runs`]: value };
  }
  return table;
}
