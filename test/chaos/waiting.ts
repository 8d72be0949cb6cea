import { setTimeout as sleep } from "node:timers/promises";

/** Looks until `find` gives nothing or the time is up, and gives what it last found. */
export async function untilNone(find, patienceMs) {
  const deadline = Date.now() + patienceMs;
  for (; ; await sleep(200)) {
    const found = await find();
    if (found.length === 0 || Date.now() > deadline) return found;
  }
}

export async function inLanes(lanes, items, work) {
  const rest = items.values();
  const lane = async () => {
    for (const item of rest) await work(item);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}
