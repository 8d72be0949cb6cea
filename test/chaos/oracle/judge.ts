import { faultOn, groupBy, mostAtOnce, sortCalls } from "./calls.ts";
import { whyCapPassed, whyEndedTwice, whyHoles, whyLost, whyWrong } from "./runs.ts";

const NOTHING_WRITTEN = { replies: [], events: [], holds: 0 };

const timeOf = (at) => new Date(at).toISOString();
const describeCall = ({ serial, run, agent, caller, from }) =>
  `call ${serial}, for ${agent} of run ${run}, by ${caller} at ${timeOf(from)}`;
const tally = (items, keyOf) => [...groupBy(items, keyOf)].map(([key, { length }]) => `${length} ${key}`).join(", ");

/** A pure function of the records. docs/chaos.md says what each count means. */
export function judge(records) {
  const { runs, listed, calls, commands, history, slots } = records;
  const sorted = sortCalls(records);
  const callsOf = groupBy(calls, ({ run }) => run);
  const [isListed, asked] = [new Set(listed), new Set(runs.flatMap(({ ids }) => ids))];
  const inRuns = (why) =>
    runs.flatMap((run) => {
      const [id] = run.ids;
      const fault = why(run, {
        isListed: isListed.has(id),
        written: history[id] ?? NOTHING_WRITTEN,
        calls: callsOf.get(run.number) ?? [],
        finished: sorted.finished,
        commands,
      });
      return fault ? `run ${run.number} (${run.scene}, ${id}): ${fault}` : [];
    });
  // A process that is frozen or cut off loses its slots, and may still finish its calls.
  const inFlight = mostAtOnce(calls.filter((call) => sorted.finished.has(call.serial) && !faultOn(call, records)));

  const violations = {
    "runs lost": inRuns(whyLost),
    "runs ended twice": [
      ...inRuns(whyEndedTwice),
      ...Object.keys(history).flatMap((id) => (asked.has(id) ? [] : `${id} is a second run for some key`)),
    ],
    "holes in events": inRuns(whyHoles),
    "caps passed": [
      ...inRuns(whyCapPassed),
      ...(inFlight.most > slots.limit ? [`${inFlight.most} calls were in flight at ${timeOf(inFlight.at)}`] : []),
    ],
    "finished calls repeated": [
      ...sorted.repeated.map(describeCall),
      ...[...groupBy(commands, Number)].flatMap(([mark, { length }]) =>
        length > 1 ? `the command of reply ${mark}` : [],
      ),
    ],
    "leaked slots": [
      ...(slots.free < slots.limit ? [`only ${slots.free} of the fleet's ${slots.limit} slots were free`] : []),
      ...inRuns((_, { written: { holds } }) => holds !== 0 && `its ledger ended with ${holds} reservations`),
      ...records.leftOvers,
    ],
    "wrong results": inRuns(whyWrong),
    "calls lost for no reason": sorted.unexplained.map(describeCall),
    "crashes and bad requests": records.errors,
  };
  return { violations, figures: figuresOf(records, sorted, inFlight.most) };
}

function figuresOf({ seed, seconds, runs, calls, commands, faults, slots }, { lost }, mostInFlight) {
  const recoveries = lost.flatMap(({ fault, next }) =>
    next && fault.kind !== "stall" ? { fault, at: next.from } : [],
  );
  const wasAlone = ({ fault, at }) =>
    !faults.some((other) => other !== fault && other.from < at && other.until > fault.from);
  const summary = (some) => {
    const times = some.map(({ fault, at }) => (at - fault.from) / 1000).sort((a, b) => a - b);
    if (times.length === 0) return "none";
    return `slowest ${times.at(-1).toFixed(1)} s, median ${times[times.length >> 1].toFixed(1)} s, of ${times.length}`;
  };
  return {
    seed,
    seconds,
    runs: `${runs.length} (${tally(runs, ({ stored }) => stored.status)})`,
    faults: `${faults.length} (${tally(faults, ({ kind }) => kind)})`,
    "model calls": calls.length,
    "most in flight": `${mostInFlight} of ${slots.limit}`,
    commands: commands.length,
    "readers' connections": runs.reduce((total, { connections }) => total + connections, 0),
    takeovers: runs.flatMap(({ events }) => events.filter(({ type }) => type === "agent.recovered")).length,
    "calls lost in flight": `${lost.length} (${tally(lost, ({ fault }) => fault.kind)})`,
    "recovery from one fault": summary(recoveries.filter(wasAlone)),
    "recovery among other faults": summary(recoveries.filter((each) => !wasAlone(each))),
  };
}
