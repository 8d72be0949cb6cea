// Times the standard 12-call run through HTTP.
import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { startStack, TOKEN } from "./stack.mjs";
import { runRequest } from "./workload.mjs";

const PROCESSES = ["conductor", "worker", "verifier", "redis"];
const agent = new Agent({ keepAlive: true });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
let submitted = 0;

async function oneRun(url) {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  const run = await new Promise((resolve, reject) => {
    request(`${url}/v1/runs?wait=60`, { method: "POST", headers, agent }, (response) => resolve(json(response)))
      .on("error", reject)
      .end(JSON.stringify(runRequest(++submitted)));
  });
  if (run.status !== "completed" || run.usage.modelCalls !== 12)
    throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
}

async function measure(stack, { inFlight, seconds }) {
  const before = await stack.counters();
  const began = performance.now();
  const latencies = [];
  const lane = async () => {
    while (performance.now() - began < seconds * 1000) {
      const sent = performance.now();
      await oneRun(stack.url);
      latencies.push(performance.now() - sent);
    }
  };
  await Promise.all(Array.from({ length: inFlight }, lane));
  const rate = (latencies.length * 1000) / (performance.now() - began);
  const after = await stack.counters();
  const each = Object.fromEntries(
    Object.keys(after).map((name) => [name, (after[name] - before[name]) / latencies.length]),
  );
  return { ...each, cpu: PROCESSES.reduce((sum, name) => sum + each[name], 0), rate, latency: median(latencies) };
}

/** A table for `console.table`, with a column for each kind of reply. */
export async function measureStandardRun(options) {
  const table = {};
  for (const replies of options.replies) {
    const stack = await startStack({ stream: replies === "streamed", profile: options.profile });
    await measure(stack, { inFlight: 16, seconds: 20 });
    const alone = await measure(stack, { inFlight: 1, seconds: 3 });
    const windows = [];
    while (windows.length < 3) windows.push(await measure(stack, { inFlight: 64, seconds: 3 }));
    await stack.stop();

    const busy = (name) => median(windows.map((window) => window[name]));
    const rows = {
      "CPU ms for each run, 64 in flight": busy("cpu"),
      ...Object.fromEntries(PROCESSES.map((name) => [`  of it ${name}`, busy(name)])),
      "Runs a second, 64 in flight": busy("rate"),
      "Latency ms of one run alone": alone.latency,
      "KB sent to the model": busy("bytes") / 1000,
      "KB kept in Redis": busy("stored") / 1000,
    };
    for (const [row, value] of Object.entries(rows))
      table[row] = { ...table[row], [replies]: Number(value.toFixed(1)) };
  }
  agent.destroy();
  return table;
}
