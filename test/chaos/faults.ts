import { setTimeout as sleep } from "node:timers/promises";

/** Of every twenty faults. */
const SHARES = { kill: 6, freeze: 4, cut: 4, restart: 4, redis: 2 };
const MOST_AT_ONCE = 3;

/** The same dice give the same faults, in the same order and of the same lengths. They start with one of each. */
export function planFaults(dice, count, names) {
  const kinds = Object.keys(SHARES);
  const deck = kinds.flatMap((kind) => Array(SHARES[kind]).fill(kind));
  return Array.from({ length: count }, (_, place) => {
    const kind = kinds[place] ?? dice.pick(deck);
    // Freezes and cuts fall on both sides of the 3 s after which another process takes over.
    const lastsMs = kind === "freeze" || kind === "cut" ? 500 + dice.below(6500) : dice.below(3000);
    return { kind, target: kind === "redis" ? "redis" : dice.pick(names), lastsMs, afterMs: dice.below(1500) };
  });
}

const INFLICT = {
  kill: (fault, { service }) => replace(service, "SIGKILL", fault),
  restart: (fault, { service }) => replace(service, "SIGTERM", fault),
  async freeze({ lastsMs }, { service }) {
    service.signal("SIGSTOP");
    await sleep(lastsMs);
    service.signal("SIGCONT");
  },
  async cut({ lastsMs }, { relay }) {
    const heal = relay.cut();
    await sleep(lastsMs);
    heal();
  },
  redis: ({ lastsMs }, { redis }) => redis.restart(() => sleep(lastsMs)),
};

async function replace(service, signal, { lastsMs }) {
  await service.stop(signal);
  await sleep(lastsMs);
  await service.start();
}

/** Inflicts them in order, a few at once and one on each target. Resolves, once all are over, to when each was. */
export async function inflict(plan, targets, beforeEach) {
  const underWay = new Map();
  const inflicted = [];
  for (const [place, fault] of plan.entries()) {
    await underWay.get(fault.target);
    while (underWay.size >= MOST_AT_ONCE) await Promise.race(underWay.values());
    await beforeEach(place);
    await sleep(fault.afterMs);
    const record = { kind: fault.kind, target: fault.target, from: Date.now() };
    inflicted.push(record);
    const over = INFLICT[fault.kind](fault, targets[fault.target]).then(() => {
      record.until = Date.now();
      underWay.delete(fault.target);
    });
    // One that fails stays in the map, and is thrown by the next wait for it.
    over.catch(() => {});
    underWay.set(fault.target, over);
  }
  await Promise.all(underWay.values());
  return inflicted;
}
