import type { Redis } from "ioredis";
import { SnapshotStore } from "./snapshot-store.ts";

/** Each tenant's snapshots. Nothing is shared, so that no tenant can learn what files another has. */
export class TenantSnapshots {
  readonly #redis: Redis;
  readonly #prefixOf: (tenant: string) => string;
  readonly #stores = new Map<string, SnapshotStore>();

  constructor(redis: Redis, prefixOf: (tenant: string) => string) {
    this.#redis = redis;
    this.#prefixOf = prefixOf;
  }

  of(tenant: string): SnapshotStore {
    const store = this.#stores.get(tenant) ?? new SnapshotStore(this.#redis, this.#prefixOf(tenant));
    this.#stores.set(tenant, store);
    return store;
  }
}
