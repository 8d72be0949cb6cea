// Times the standard 12-call run through HTTP, on Tutti and on each peer.
import { finishStandardRun, inLanes, STANDARD_CALLS } from "./calls.mjs";
import { median, rounded, sum } from "./figures.mjs";
import { PEERS, preparePeers, startPeer } from "./peer-stack.mjs";
import { startStack } from "./stack.mjs";

export const SYSTEMS = ["tutti", ...Object.keys(PEERS), "floor"];
const FULL = { warmUpSeconds: 20, windowSeconds: 3, windows: 3, inFlight: 64 };
const QUICK = { warmUpSeconds: 0.1, windowSeconds: 0.1, windows: 1, inFlight: 2 };
/** The floor does twenty times the runs in a second. */
const FLOOR_SHARE = 0.25;

/** Keeps `inFlight` runs going for some seconds, then lets them finish. */
async function load(stack, inFlight, seconds) {
  const [cpuBefore, modelBefore] = [stack.cpu(), await stack.model.counters()];
  const began = performance.now();
  const latencies = await inLanes(
    inFlight,
    (begun) => begun < inFlight || performance.now() - began < seconds * 1000,
    async () => {
      const sent = performance.now();
      await finishStandardRun(stack);
      return performance.now() - sent;
    },
  );
  const runs = latencies.length;
  const rate = (runs * 1000) / (performance.now() - began);
  await stack.settle?.();
  const [cpuAfter, modelAfter] = [stack.cpu(), await stack.model.counters()];
  const calls = modelAfter.calls - modelBefore.calls;
  if (calls !== runs * STANDARD_CALLS) throw new Error(`The model got ${calls} calls for ${runs} runs.`);
  const shares = Object.fromEntries(
    Object.entries(cpuAfter).map(([name, ms]) => [name, (ms - cpuBefore[name]) / runs]),
  );
  const bytes = (modelAfter.bytes - modelBefore.bytes) / runs;
  return { runs, rate, shares, cpu: sum(Object.values(shares)), latency: median(latencies), bytes };
}

async function measureSystem(system, { stream, profile, quick }) {
  const { warmUpSeconds, windowSeconds, windows, inFlight } = quick ? QUICK : FULL;
  const share = system === "floor" ? FLOOR_SHARE : 1;
  const stack = await (system === "tutti" ? startStack({ stream, profile }) : startPeer(system, { stream }));
  const warmUp = await load(stack, inFlight, warmUpSeconds * share);
  await stack.afterWarmUp?.();
  const storedBefore = await stack.storedBytes?.();
  const alone = await load(stack, 1, windowSeconds * share);
  const busy = [];
  while (busy.length < windows) busy.push(await load(stack, inFlight, windowSeconds * share));

  const runs = sum([alone, ...busy].map((window) => window.runs));
  const stored = stack.storedBytes ? ((await stack.storedBytes()) - storedBefore) / runs : 0;
  const recorded = await stack.countRuns?.();
  if (stack.countRuns && recorded !== warmUp.runs + runs)
    throw new Error(`${system} recorded ${recorded} of ${warmUp.runs + runs} runs.`);
  await stack.stop();

  const byCpu = busy.toSorted((a, b) => a.cpu - b.cpu);
  const spread = [byCpu[0].cpu, byCpu.at(-1).cpu];
  const rate = median(busy.map((window) => window.rate));
  return { ...byCpu[windows >> 1], system, spread, rate, latency: alone.latency, stored };
}

const rowOf = ({ cpu, spread, shares, rate, latency, bytes, stored }) => ({
  "CPU ms a run": rounded(cpu),
  range: spread.map(rounded).join("-"),
  "of it": Object.entries(shares)
    .map(([name, ms]) => `${name} ${rounded(ms)}`)
    .join(", "),
  "runs a second": rounded(rate),
  "ms alone": rounded(latency),
  "KB to model": rounded(bytes / 1000),
  "KB stored": rounded(stored / 1000),
});

const COMPARISONS = [
  { measure: "CPU for each run", field: "cpu", unit: " ms", lowerWins: true, times: 2 },
  { measure: "Runs a second", field: "rate", unit: "", lowerWins: false, times: 2 },
  { measure: "Latency of one run alone", field: "latency", unit: " ms", lowerWins: true, times: 1 },
];

function compare(results, replies, score) {
  const tutti = results.find(({ system }) => system === "tutti");
  const peers = results.filter(({ system }) => system in PEERS);
  if (!tutti || peers.length === 0) return;
  for (const { measure, field, unit, lowerWins, times } of COMPARISONS) {
    const leadOver = (peer) => (lowerWins ? peer[field] / tutti[field] : tutti[field] / peer[field]);
    const [best] = peers.toSorted((a, b) => leadOver(a) - leadOver(b));
    const [ours, theirs] = [tutti, best].map((result) => `${rounded(result[field])}${unit}`);
    score(`${measure}, ${replies}`, {
      figure: `${ours}; ${best.system} ${theirs}: ${leadOver(best).toFixed(2)}x`,
      target: times === 1 ? "better than each peer" : `${times}x the best peer`,
      isMet: leadOver(best) > times,
    });
  }
}

export async function measureStandardRun(options, score) {
  if (options.system.some((system) => system in PEERS)) preparePeers();
  const table = {};
  for (const replies of options.replies) {
    const results = [];
    for (const system of options.system) {
      results.push(await measureSystem(system, { ...options, stream: replies === "streamed" }));
      const row = rowOf(results.at(-1));
      table[`${system}, ${replies}`] = row;
      console.log(`${system}, ${replies}: ${row["CPU ms a run"]} ms of CPU a run, ${row["runs a second"]} a second`);
    }
    compare(results, replies, score);
  }
  return table;
}
