// Times an audit of every file in a project, through HTTP, on a fresh stack for each size.
import { call, wentWrong } from "./calls.mjs";
import { sum } from "./figures.mjs";
import { SERVICES, startStack } from "./stack.mjs";
import { auditRequest } from "./workload.mjs";

async function audit(stack, files, unique) {
  const request = auditRequest(files, unique);
  const began = performance.now();
  const run = await call(stack, "/v1/runs?wait=280", request);
  if (run.status !== "completed" || run.result.coverage.read !== files) throw wentWrong(run);
  return { seconds: (performance.now() - began) / 1000, calls: run.usage.modelCalls };
}

export async function measureAudit(sizes, { profile }) {
  const table = {};
  for (const files of sizes) {
    const stack = await startStack({ stream: false, profile });
    for (let round = 0; round < 3; round++) await audit(stack, 50, round);
    const before = await stack.counters();
    const { seconds, calls } = await audit(stack, files, "timed");
    const after = await stack.counters();
    await stack.stop();
    const grown = (...names) => sum(names.map((name) => after[name] - before[name]));
    table[`${files} files`] = {
      Seconds: Number(seconds.toFixed(2)),
      "CPU s": grown(...SERVICES, "redis") / 1000,
      "Model calls": calls,
      "MB to the model": Number((grown("bytes") / 1e6).toFixed(1)),
      "Services' peak MB": Math.round(after.peakBytes / 1e6),
      "Of it growth": Math.round(grown("peakBytes") / 1e6),
      "Redis's peak growth, MB": Math.round((after.mostStored - before.stored) / 1e6),
    };
  }
  return table;
}
