import { type JobsOptions, PRIORITY_LIMIT, type Queue } from "bullmq";
import type { Redis } from "ioredis";
import { script } from "../redis/script.ts";
import lineLua from "./line.lua";

const lineScript = script<[place: number, isEmpty: 0 | 1]>(lineLua);

export const PLACES_KEY = "places";

/** After finding a queue empty, a process adds this many jobs to it without asking for their places. */
const UNASKED = 16;
/** Tenants take turns, so each one that waits has a job near the front. */
const FRONT = 64;

/** A queue in which tenants take turns. A job with no place goes before all that have one, so few may go without. */
export class FairQueue {
  private readonly redis: Redis;
  private readonly queue: Queue;
  private readonly keys: [places: string, prioritized: string, wait: string];
  private unasked = UNASKED;
  private adding = 0;

  constructor(redis: Redis, queue: Queue) {
    this.redis = redis;
    this.queue = queue;
    this.keys = [queue.toKey(PLACES_KEY), queue.toKey("prioritized"), queue.toKey("wait")];
  }

  /** Does nothing if the job is there already. `id` must come from `idWithTenant`. */
  async add(id: string, data: unknown, options: JobsOptions): Promise<void> {
    this.adding++;
    try {
      const priority = this.unasked-- > 0 ? undefined : await this.placeFor(id);
      if (priority !== 0) await this.queue.add("assignment", data, { ...options, jobId: id, priority });
    } finally {
      this.adding--;
    }
  }

  /** A new place for a job, behind the rest of its tenant's. */
  async lastPlaceFor(id: string): Promise<number> {
    const [place] = await lineScript(this.redis, this.keys, [tenantIn(id), PRIORITY_LIMIT]);
    return place;
  }

  /** The tenant of each job that is near the front. */
  async tenantsInFront(): Promise<string[]> {
    return (await this.queue.getRanges(["wait", "prioritized"], 0, FRONT - 1, true)).map(tenantIn);
  }

  private async placeFor(id: string): Promise<number> {
    const keys = [...this.keys, this.queue.toKey(id)];
    const [place, isEmpty] = await lineScript(this.redis, keys, [tenantIn(id), PRIORITY_LIMIT]);
    // A burst finds the queue empty too, since none of its jobs has arrived yet.
    this.unasked = isEmpty && this.adding <= UNASKED ? UNASKED : 0;
    return place;
  }
}

export const idWithTenant = (tenant: string, id: string): string => `${encodeURIComponent(tenant)}/${id}`;
const tenantIn = (id: string): string => decodeURIComponent(id.slice(0, id.indexOf("/")));
