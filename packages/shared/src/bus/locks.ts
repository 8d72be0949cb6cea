import { type BackendFactory, createRedisBackendFactory, RedisQueueBackend } from "bullmq";
import type { Redis } from "ioredis";
import { script } from "../redis/script.ts";

export const LOCK_OPTIONS = {
  // A dead process's jobs are delivered again within about 4 s.
  lockDuration: 3000,
  stalledInterval: 500,
  // Crashes are counted in the run's ledger, where a pause with no takeover does not count.
  maxStalledCount: Number.MAX_SAFE_INTEGER,
  // A connection that waits for jobs must speak often, or it would be taken for a silent one.
  drainDelay: 1,
};

export const WATCHED_KEY = "watched";

/** Less than any lock has left. If no consumer has looked at a queue for this long, Redis itself was probably away. */
const UNWATCHED_MS = 1400;
/** Time for every live process to reconnect and take its locks back. */
const GRACE_MS = 2000;
/** A new consumer more likely replaces the last one, and the others have had the time that it took to start. */
const NEWCOMERS_GRACE_MS = 500;

/** BullMQ looks for lapsed locks only while its `stalled-check` key is absent. */
const keepWatch = script(`
local watched_key, stalled_check_key, active_key = KEYS[1], KEYS[2], KEYS[3]
if not redis.call('SET', watched_key, 1, 'PX', ${UNWATCHED_MS}, 'GET') and redis.call('EXISTS', active_key) == 1 then
  redis.call('SET', stalled_check_key, 1, 'PX', ARGV[1])
end`);

const retake = script<0 | 1>(`
local active_key, lock_key, id, token, duration = KEYS[1], KEYS[2], ARGV[1], ARGV[2], ARGV[3]
return redis.call('LPOS', active_key, id) and redis.call('SET', lock_key, token, 'PX', duration, 'NX') and 1 or 0`);

/**
 * An outage of Redis lapses every lock, though nobody died. BullMQ would hand all jobs out again, and every call and
 * command under way would be lost. With this backend their holders get a moment to take them back.
 */
export function patientBackend(redis: Redis): BackendFactory<RedisQueueBackend> {
  class Backend extends RedisQueueBackend {
    private graceMs = NEWCOMERS_GRACE_MS;

    override get maximumBlockTimeout(): number {
      return LOCK_OPTIONS.drainDelay;
    }

    override async moveStalledJobsToWait(): Promise<string[]> {
      await this.client;
      // The two travel together: if Redis died between them, the second would be sent again by itself, and hand out every job.
      const watched = keepWatch(
        redis,
        [this.toKey(WATCHED_KEY), this.toKey("stalled-check"), this.toKey("active")],
        [this.graceMs],
      );
      this.graceMs = GRACE_MS;
      const [, stalled] = await Promise.all([watched, this.closing ? [] : super.moveStalledJobsToWait()]);
      return stalled;
    }

    override async extendLocks(ids: string[], tokens: string[], duration: number): Promise<string[]> {
      const lapsed = await super.extendLocks(ids, tokens, duration);
      const retaken = await Promise.all(
        lapsed.map((id) =>
          retake(
            redis,
            [this.toKey("active"), this.toKey(`${id}:lock`)],
            [id, tokens[ids.indexOf(id)] ?? "", duration],
          ),
        ),
      );
      return lapsed.filter((_, index) => !retaken[index]);
    }
  }
  return createRedisBackendFactory({ Backend });
}
