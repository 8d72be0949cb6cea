import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { mastersOf } from "./clients.ts";
import { inspectServer } from "./inspect.ts";

const FRESH_MS = 1000;

/** Whether Redis should be given no new work, so that the room that is left goes to live runs. */
export class MemoryGauge {
  private readonly redis: Redis;
  private readonly fullPercent: number;
  private readonly log: Logger;
  private reading: { at: number; isFull: Promise<boolean> } | undefined;
  private wasFull = false;

  constructor(redis: Redis, fullPercent: number, log: Logger) {
    this.redis = redis;
    this.fullPercent = fullPercent;
    this.log = log;
  }

  /** Asks Redis at most once a second. Any one master of a cluster decides, since a run may need them all. */
  isNearlyFull(): Promise<boolean> {
    const at = performance.now();
    if (!this.reading || at - this.reading.at > FRESH_MS) this.reading = { at, isFull: this.measure() };
    return this.reading.isFull;
  }

  private async measure(): Promise<boolean> {
    const masters = await Promise.all(mastersOf(this.redis).map((node) => inspectServer(node).catch(() => undefined)));
    const full = masters.find(
      (facts) => facts && facts.limitBytes > 0 && facts.usedBytes * 100 >= facts.limitBytes * this.fullPercent,
    );
    if (full && !this.wasFull) this.log.warn(full, "Redis is nearly out of memory; new runs and uploads are refused");
    if (!full && this.wasFull) this.log.info("Redis has room again");
    this.wasFull = full !== undefined;
    return this.wasFull;
  }
}
