import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { mastersOf } from "./clients.ts";
import { inspectServer } from "./inspect.ts";

const FRESH_MS = 1000;
/** Redis is crowded from this part of the way to nearly full. */
const CROWDED = 0.75;

/** `limitBytes` is that of all masters together, and 0 if there is none. */
export type MemoryReading = { limitBytes: number; isCrowded: boolean; isNearlyFull: boolean };

/** Whether Redis should be given no new work, so that the room that is left goes to live runs. */
export class MemoryGauge {
  private readonly redis: Redis;
  private readonly fullPercent: number;
  private readonly log: Logger;
  private reading: { at: number; result: Promise<MemoryReading> } | undefined;
  private wasFull = false;

  constructor(redis: Redis, fullPercent: number, log: Logger) {
    this.redis = redis;
    this.fullPercent = fullPercent;
    this.log = log;
  }

  async isNearlyFull(): Promise<boolean> {
    return (await this.read()).isNearlyFull;
  }

  /** Asks Redis at most once a second. Any one master of a cluster decides, since a run may need them all. */
  read(): Promise<MemoryReading> {
    const at = performance.now();
    if (!this.reading || at - this.reading.at > FRESH_MS) this.reading = { at, result: this.measure() };
    return this.reading.result;
  }

  private async measure(): Promise<MemoryReading> {
    const masters = await Promise.all(mastersOf(this.redis).map((node) => inspectServer(node).catch(() => undefined)));
    const filledTo = (percent: number) =>
      masters.find((facts) => facts && facts.limitBytes > 0 && facts.usedBytes * 100 >= facts.limitBytes * percent);
    const full = filledTo(this.fullPercent);
    if (full && !this.wasFull) this.log.warn(full, "Redis is nearly out of memory; new runs and uploads are refused");
    if (!full && this.wasFull) this.log.info("Redis has room again");
    this.wasFull = full !== undefined;
    return {
      limitBytes: masters.reduce((bytes, facts) => bytes + (facts?.limitBytes ?? 0), 0),
      isCrowded: filledTo(CROWDED * this.fullPercent) !== undefined,
      isNearlyFull: this.wasFull,
    };
  }
}
