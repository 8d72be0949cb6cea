// How long an event takes from the step that made it to each of many websockets on its run.
import { once } from "node:events";
import WebSocket from "ws";
import { AUTHORIZATION, call, inLanes, isStandard, submitStandardRun, wentWrong } from "./calls.mjs";
import { quantile } from "./figures.mjs";
import { startStack } from "./stack.mjs";

const REPLY_MS = 250;
const MOST_P99_MS = 50;

/** Resolves once the replay has begun. Messages are parsed only afterwards, so that one reader barely delays the next. */
async function connect({ url }, runId) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/runs/${runId}/events`, { headers: AUTHORIZATION });
  const arrivals = [];
  socket.on("message", (data) => arrivals.push({ data, arrivedAt: Date.now() }));
  const closed = new Promise((resolve) => socket.on("close", resolve));
  await once(socket, "message", { signal: AbortSignal.timeout(60_000) });
  return { arrivals, closed };
}

function delaysOf({ arrivals }, since) {
  const events = arrivals.map(({ data, arrivedAt }) => ({ ...JSON.parse(data), arrivedAt }));
  if (events.some(({ seq }, place) => seq !== place + 1) || events.at(-1).type !== "run.finished")
    throw new Error(`A reader missed events: it got ${events.map(({ seq }) => seq)}.`);
  return events.filter(({ at }) => Date.parse(at) >= since).map(({ at, arrivedAt }) => arrivedAt - Date.parse(at));
}

async function followOneRun(stack, count) {
  await stack.model.hold();
  const { id } = await submitStandardRun(stack);
  const readers = await inLanes(
    32,
    (begun) => begun < count,
    () => connect(stack, id),
  );
  const since = Date.now();
  await stack.model.release();
  const run = await call(stack, `/v1/runs/${id}?wait=120`);
  if (!isStandard(run)) throw wentWrong(run);
  await Promise.all(readers.map(({ closed }) => closed));
  return readers.flatMap((reader) => delaysOf(reader, since));
}

export async function measureReaders({ readers: counts, quick, profile }, score) {
  const stack = await startStack({ stream: true, profile, model: { replyMs: quick ? 20 : REPLY_MS } });
  const table = {};
  for (const count of counts) {
    const rounds = [];
    while (rounds.length < (quick ? 2 : 6)) rounds.push(await followOneRun(stack, count));
    const delays = rounds.slice(1).flat(); // The first is the warm-up.
    const [p50, p90, p99] = [0.5, 0.9, 0.99].map((share) => quantile(delays, share));
    table[`${count} readers`] = { deliveries: delays.length, "p50 ms": p50, "p90 ms": p90, "p99 ms": p99 };
    score(`An event's way to ${count} websocket readers`, {
      figure: `p99 ${p99} ms`,
      target: `under ${MOST_P99_MS} ms`,
      isMet: p99 < MOST_P99_MS,
    });
  }
  await stack.stop();
  return table;
}
