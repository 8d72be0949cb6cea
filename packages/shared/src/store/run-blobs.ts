import type { Redis } from "ioredis";
import { script } from "../redis/script.ts";
import { packed, unpacked } from "./compression.ts";
import { Fenced } from "./refusals.ts";
import type { RunKeys } from "./run-keys.ts";

/** Only a run that is neither compacted nor deleted has a `step`. */
const putScript = script<0 | 1>(`
if redis.call('HEXISTS', KEYS[1], 'step') == 0 then return 0 end
redis.call('HSETNX', KEYS[2], ARGV[1], ARGV[2])
return 1`);

/** The run's first commit takes the expiry away. */
const lendScript = script<0 | 1>(`
if redis.call('EXISTS', KEYS[1]) == 1 then return 0 end
for index = 2, #ARGV, 2 do redis.call('HSET', KEYS[2], ARGV[index], ARGV[index + 1]) end
redis.call('EXPIRE', KEYS[2], ARGV[1])
return 1`);
const LENT_SECONDS = 3600;

/** A run's named bytes: the files that its builders wrote, its patches, and the pages that it fetched. */
export class RunBlobs {
  private readonly redis: Redis;
  private readonly keys: RunKeys;

  constructor(redis: Redis, keys: RunKeys) {
    this.redis = redis;
    this.keys = keys;
  }

  /** The first bytes of a name stay. Throws `Fenced` once the run has been compacted or deleted. */
  async put(name: string, bytes: Buffer): Promise<void> {
    const args = [name, await packed(bytes)];
    if (!(await putScript(this.redis, [this.keys.state, this.keys.blobs], args))) throw new Fenced();
  }

  async get(names: string[]): Promise<(Buffer | undefined)[]> {
    const stored = await this.redis.hmgetBuffer(this.keys.blobs, ...names);
    return Promise.all(stored.map((bytes) => (bytes ? unpacked(bytes) : undefined)));
  }

  /** To a run that is about to be created. If it never is, they expire. */
  async copyTo({ state, blobs }: RunKeys): Promise<void> {
    let cursor = "0";
    do {
      const [next, fields] = await this.redis.hscanBuffer(this.keys.blobs, cursor, "COUNT", 50);
      if (fields.length > 0) await lendScript(this.redis, [state, blobs], [LENT_SECONDS, ...fields]);
      cursor = next.toString();
    } while (cursor !== "0");
  }
}
