import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";

/** An upload holds its snapshot until a run takes it over, and for a moment in any case, to submit its own run. */
export const UPLOAD = "upload";
export const UPLOADING = "uploading";

/** `life` tells apart the times that one snapshot was stored, since an earlier one may still be being freed. */
export type Standing = { life: string; isWhole: boolean };
export type NewRecord = { files: Buffer; isInline: boolean };

/** A record is a hash of `files`, `life` and `whole`, and a field for each holder with the time when it took hold. */
const HOLD = `
if redis.call("EXISTS", KEYS[1]) == 0 then
  if ARGV[1] == "" then return false end
  redis.call("HSET", KEYS[1], "files", ARGV[1], "life", ARGV[2], "whole", ARGV[2] == "" and 1 or 0)
end
redis.call("HDEL", KEYS[1], "${UPLOAD}")
for i = 4, #ARGV do redis.call("HSET", KEYS[1], ARGV[i], ARGV[3]) end
return redis.call("HMGET", KEYS[1], "life", "whole")`;

const MARK = `
if ARGV[1] ~= "any" and redis.call("HGET", KEYS[1], "life") ~= ARGV[1] or redis.call("EXISTS", KEYS[1]) == 0 then return 0 end
redis.call("HSET", KEYS[1], "whole", ARGV[2])
return 1`;

/** A record with no holder left is moved aside, where it stays until its contents have been uncounted. */
const RELEASE = `
if ARGV[2] == "" or redis.call("HGET", KEYS[1], ARGV[1]) == ARGV[2] then redis.call("HDEL", KEYS[1], ARGV[1]) end
if redis.call("HLEN", KEYS[1]) ~= 3 then return end
local files, life = unpack(redis.call("HMGET", KEYS[1], "files", "life"))
redis.call("DEL", KEYS[1])
if life ~= "" then redis.call("HSET", KEYS[2], life, files) end`;

/** Snapshots' lists of files, and who holds each. None expires: a stack may be down for longer than any expiry. */
export class Records {
  readonly #redis: Redis;
  readonly #keyPrefix: string;

  constructor(redis: Redis, keyPrefix: string) {
    this.#redis = redis;
    this.#keyPrefix = keyPrefix;
  }

  /** Undefined if there is no such record, and none is given. */
  async hold(id: string, holders: string[], at: number, record?: NewRecord): Promise<Standing | undefined> {
    const life = !record || record.isInline ? "" : randomUUID();
    const reply = await this.#redis.eval(HOLD, 1, this.#key(id), record?.files ?? "", life, at, ...holders);
    const [storedLife, whole] = (reply ?? []) as string[];
    return storedLife === undefined ? undefined : { life: storedLife, isWhole: whole === "1" };
  }

  /** False if that life has ended. */
  async mark(id: string, life: string, isWhole: boolean): Promise<boolean> {
    return (await this.#redis.eval(MARK, 1, this.#key(id), life, Number(isWhole))) === 1;
  }

  async markBroken(id: string): Promise<void> {
    await this.#redis.eval(MARK, 1, this.#key(id), "any", 0);
  }

  files(id: string): Promise<Buffer | null> {
    return this.#redis.hgetBuffer(this.#key(id), "files");
  }

  async holdOf(id: string, holder: string): Promise<{ since: number; isWhole: boolean } | undefined> {
    const [since, whole] = await this.#redis.hmget(this.#key(id), holder, "whole");
    return since ? { since: Number(since), isWhole: whole === "1" } : undefined;
  }

  /** With `since`, a hold that has been taken anew stays. Answers the files of each life that has ended. */
  async release(id: string, holder: string, since?: number): Promise<[life: string, files: Buffer][]> {
    await this.#redis.eval(RELEASE, 2, this.#key(id), this.#endedKey(id), holder, since ?? "");
    return Object.entries(await this.#redis.hgetallBuffer(this.#endedKey(id)));
  }

  async forgetLife(id: string, life: string): Promise<void> {
    await this.#redis.hdel(this.#endedKey(id), life);
  }

  #key(id: string): string {
    return `${this.#keyPrefix}:snapshot:{${id}}`;
  }

  #endedKey(id: string): string {
    return `${this.#key(id)}:ended`;
  }
}
