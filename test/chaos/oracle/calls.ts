/** Time for a reply to be read and stored, on a busy machine. */
const STORING_MS = 1000;
/** A process that is back still has to notice its dead connections, and its locks can lapse meanwhile. */
const AFTERMATH_MS = 4000;

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const touches = (fault, from, until) => fault.from <= until && fault.until + AFTERMATH_MS >= from;

/** What befell a call's process before the reply could be stored. Neither SIGTERM nor a restart of Redis is an excuse. */
export function faultOn(call, { faults, stalls }) {
  let storedBy = call.until + STORING_MS;
  const outages = faults.filter(({ kind }) => kind === "redis");
  for (const outage of outages)
    if (touches(outage, call.from, storedBy)) storedBy = Math.max(storedBy, outage.until + AFTERMATH_MS);
  // A service that is told to stop does not wait for a Redis that is away.
  const isHarmful = (fault) =>
    fault.kind !== "restart" || outages.some((outage) => touches(outage, fault.from, fault.until));
  const strikes = (fault) => fault.target === call.caller && isHarmful(fault) && touches(fault, call.from, storedBy);
  return faults.findLast(strikes) ?? stalls.find(strikes);
}

/**
 * Sorts out the calls that asked the same of the model: the same agent of the same run, after the same reply. A call is
 * finished if Redis ever stored its reply, or a later call carried that reply.
 */
export function sortCalls(records) {
  const { calls, history } = records;
  const finished = new Set([
    ...Object.values(history).flatMap(({ replies }) => replies),
    ...calls.map(({ follows }) => follows),
  ]);
  const sorted = { finished, repeated: [], lost: [], unexplained: [] };
  for (const alike of groupBy(calls, ({ run, agent, follows }) => `${run} ${agent} ${follows}`).values()) {
    const first = alike.find(({ serial }) => finished.has(serial));
    for (const [place, call] of alike.entries()) {
      const next = alike[place + 1];
      if (call === first || (!first && !next)) continue;
      const fault = faultOn(call, records);
      const comesLater = first && call.serial > first.serial;
      // A process that was frozen just as it was about to call still does so when it wakes.
      const wasHeldUp =
        comesLater && fault && fault.kind !== "kill" && fault.from <= first.from && !finished.has(call.serial);
      if (comesLater && !wasHeldUp) sorted.repeated.push(call);
      else if (fault) sorted.lost.push({ call, fault, next: comesLater ? undefined : next });
      else sorted.unexplained.push(call);
    }
  }
  return sorted;
}

/** The most of these spans that were open at one instant. */
export function mostAtOnce(spans) {
  const steps = spans.flatMap(({ from, until }) => [
    [from, 1],
    [until, -1],
  ]);
  let [open, most, at] = [0, 0, 0];
  for (const [time, step] of steps.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    open += step;
    if (open > most) [most, at] = [open, time];
  }
  return { most, at };
}
