import type { Redis } from "ioredis";

export type Hold = { tenant: string; id: string; holder: string };

/** The least time for which any hold stands, unless its run is deleted. */
export const FIRST_REVIEW_MS = 120_000;

const FORGET = `if redis.call("ZSCORE", KEYS[1], ARGV[1]) == ARGV[2] then redis.call("ZREM", KEYS[1], ARGV[1]) end`;

const nameOf = ({ tenant, id, holder }: Hold): string => `${id} ${holder} ${tenant}`;

/** Every hold on a snapshot, by when it is next asked whether it is still needed. */
export class Reviews {
  readonly #redis: Redis;
  readonly #key: string;

  constructor(redis: Redis, keyPrefix: string) {
    this.#redis = redis;
    this.#key = `${keyPrefix}:snapshot-holds`;
  }

  async book(holds: Hold[], at: number): Promise<void> {
    await this.#redis.zadd(this.#key, ...holds.flatMap((hold) => [Math.ceil(at), nameOf(hold)]));
  }

  async due(now: number, limit: number): Promise<Hold[]> {
    const names = await this.#redis.zrangebyscore(this.#key, "-inf", now, "LIMIT", 0, limit);
    return names.map((name) => {
      const [id = "", holder = "", ...tenant] = name.split(" ");
      return { id, holder, tenant: tenant.join(" ") };
    });
  }

  /** The review stays if `release` fails, or if the hold is taken anew meanwhile. */
  async endAfter(hold: Hold, release: () => Promise<boolean>): Promise<void> {
    const booked = await this.#redis.zscore(this.#key, nameOf(hold));
    if ((await release()) && booked) await this.#redis.eval(FORGET, 1, this.#key, nameOf(hold), booked);
  }
}
