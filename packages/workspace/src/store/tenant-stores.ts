import type { Redis } from "ioredis";
import { Caches } from "./caches.ts";
import type { Needs } from "./holds.ts";
import { Reviews } from "./reviews.ts";
import { SnapshotStore } from "./snapshot-store.ts";

type Prefixes = { prefix: string; tenant(tenant: string): string };

const REVIEWS_AT_ONCE = 100;
const RETRY_MS = 3_600_000;

/** Each tenant's snapshots. No content is shared, so that no tenant can learn what files another has. */
export class TenantSnapshots {
  readonly #redis: Redis;
  readonly #prefixes: Prefixes;
  readonly #caches: Caches;
  readonly #reviews: Reviews;
  readonly #stores = new Map<string, SnapshotStore>();

  constructor(redis: Redis, prefixes: Prefixes, caches = new Caches()) {
    this.#redis = redis;
    this.#prefixes = prefixes;
    this.#caches = caches;
    this.#reviews = new Reviews(redis, prefixes.prefix);
  }

  of(tenant: string): SnapshotStore {
    const common = { tenant, caches: this.#caches, reviews: this.#reviews };
    const store = this.#stores.get(tenant) ?? new SnapshotStore(this.#redis, this.#prefixes.tenant(tenant), common);
    this.#stores.set(tenant, store);
    return store;
  }

  /** Reviews some of the holds that are due, and answers whether there may be more. One that fails is put off. */
  async review(needs: Needs, onError: (error: unknown) => void): Promise<boolean> {
    const due = await this.#reviews.due(needs.now, REVIEWS_AT_ONCE);
    const reviews = due.map((hold) =>
      this.of(hold.tenant)
        .holds.review(hold.id, hold.holder, needs)
        .catch((error: unknown) => {
          onError(error);
          return this.#reviews.book([hold], needs.now + RETRY_MS);
        }),
    );
    await Promise.all(reviews);
    return due.length === REVIEWS_AT_ONCE;
  }
}
