import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Job, Worker } from "bullmq";
import type { Redis } from "ioredis";
import { optionalScript } from "../redis/script.ts";

const MOST_AT_ONCE = 64;
/** Each job that is asked for in vain costs a script. */
const MOST_GUESSED = 4;
/** What a finished job has set going gets Redis first, unless the place is wanted. */
const ACKNOWLEDGE_MS = 25;

/** BullMQ's marker wakes one consumer. This leaves it there if a job waits, and only then. */
const survey = optionalScript<[waiting: number, hasDelayed: 0 | 1]>(`
local wait_key, prioritized_key, delayed_key, marker_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local waiting = redis.call('LLEN', wait_key) + redis.call('ZCARD', prioritized_key)
if waiting == 0 then redis.call('ZREM', marker_key, '0') else redis.call('ZADD', marker_key, 0, '0') end
return { waiting, redis.call('EXISTS', delayed_key) }`);

/**
 * BullMQ takes one job for each trip to Redis, so a plan's packages would start one after another and a backlog would
 * drain slowly. This asks for several in one trip, and so runs and counts them itself. BullMQ's loop only waits for work.
 */
export class BatchWorker<Data> extends Worker<Data> {
  private readonly underWay = new Set<Promise<unknown>>();
  private asked = 0;
  /** How many were left waiting by the last trip. */
  private backlog = 0;
  /** How many came together when the queue last filled. */
  private usual = 1;
  private expecting: NodeJS.Immediate | undefined;
  private onRoom = (): void => {};

  /** For a job that this process is adding: asks for it in the same trip, and does not wait to be woken. */
  expectJob(): void {
    this.expecting ??= setImmediate(() => {
      this.expecting = undefined;
      this.fetch().catch((error: Error) => this.emit("error", error));
    });
  }

  /** Takes what waits, as far as there is room. */
  private async fetch(): Promise<void> {
    const { backlog } = this;
    const count = Math.min(backlog || this.usual, MOST_AT_ONCE, this.room);
    if (this.closing || count <= 0) return;
    const fetches = Promise.all(Array.from({ length: count }, () => this.fetchOne()));
    const [fetched, [waiting, hasDelayed] = [0, 1]] = await Promise.all([fetches, this.survey()]);
    const taken = fetched.filter(Boolean).length;
    this.backlog = waiting;
    if (backlog === 0 && taken > 0) this.usual = Math.min(taken + waiting, MOST_GUESSED);
    // BullMQ learns when a delayed job is due only by asking in vain.
    if (waiting === 0 && !hasDelayed) await this.markDrained();
  }

  override close(): Promise<void> {
    const idle = (): Promise<void> => this.untilRoomFor(this.concurrency);
    // BullMQ renews locks until this has ended.
    if (!this.closing) this.mainLoopRunning = Promise.resolve(this.mainLoopRunning).then(idle);
    return super.close();
  }

  protected override async moveToActive(): Promise<Job<Data>> {
    // It has filled up while it waited, and may have been woken in the place of a consumer with room.
    if (this.room <= 0) await this.survey();
    try {
      // A full consumer stays here, since BullMQ's loop would take the marker from the others.
      do {
        await this.untilRoomFor(1);
        await this.fetch();
      } while (this.room <= 0);
    } catch (error) {
      // A full Redis would otherwise be asked again without a pause.
      await this.markDrained();
      throw error;
    }
    // BullMQ's own gives undefined too, for an empty queue.
    return undefined as never;
  }

  protected override async handleCompleted(...args: [unknown, Job<Data>, string, () => boolean]): Promise<Job<Data>> {
    if (this.room > 0) await sleep(ACKNOWLEDGE_MS);
    return super.handleCompleted(...args);
  }

  private get room(): number {
    return this.concurrency - this.underWay.size - this.asked;
  }

  private async untilRoomFor(jobs: number): Promise<void> {
    while (this.room < jobs)
      await new Promise<void>((resolve) => {
        this.onRoom = resolve;
      });
  }

  /** Tells BullMQ's loop that the queue is empty, so that it waits for the marker before it asks again. */
  private async markDrained(): Promise<void> {
    await this.nextJobFromJobData();
  }

  private async survey(): ReturnType<typeof survey> {
    // BullMQ waits for the same before it asks for a job, so this travels behind those.
    await this.backend.client;
    const keys = ["wait", "prioritized", "delayed", "marker"].map((name) => this.toKey(name));
    return survey(this.opts.connection as Redis, keys, []);
  }

  private async fetchOne(): Promise<boolean> {
    const token = randomUUID();
    this.asked++;
    try {
      const job = await super.moveToActive(token);
      if (!job) return false;
      const work = this.processJob(job, token, () => false)
        .catch((error: Error) => this.emit("error", error))
        .finally(() => {
          this.underWay.delete(work);
          this.onRoom();
        });
      this.underWay.add(work);
      return true;
    } finally {
      this.asked--;
      this.onRoom();
    }
  }
}
