import type { ApiKey, NewApiKey, Scope } from "@tutti/contract";
import type { Redis } from "ioredis";
import type { Keys } from "../redis/keys.ts";
import { PERIOD_MS } from "./access-counters.ts";
import { hashOfToken, newToken } from "./tokens.ts";

export type StoredKey = ApiKey & { hash: string };

/** A browser's session or a sign-in code. It stands for a key, or by its `seal` for the admin token. */
export type Ticket = ({ key: string } | { seal: string }) & { expiresAt: string };

export const keyIdOf = (tokenHash: string): string => `key_${tokenHash.slice(0, 16)}`;

/** API keys and tickets, under the hashes of their tokens. No token is ever sent to Redis. */
export class CredentialStore {
  /** Carries the id of each key, and the hash of each session, that has just ended. */
  readonly revocations: string;
  private readonly redis: Redis;
  private readonly table: string;
  private readonly tickets: string;

  constructor(redis: Redis, keys: Keys) {
    this.redis = redis;
    this.revocations = keys.channel("revoked");
    this.table = `${keys.prefix}:api-keys`;
    this.tickets = `${keys.prefix}:access:ticket`;
  }

  async createKey(wanted: { tenant: string; name?: string; scopes: Scope[]; days?: number }): Promise<NewApiKey> {
    const { tenant, name, scopes, days } = wanted;
    const token = newToken("key");
    const hash = hashOfToken(token);
    const now = Date.now();
    const key: ApiKey = {
      id: keyIdOf(hash),
      tenant,
      name,
      scopes: [...new Set(scopes)],
      createdAt: new Date(now).toISOString(),
      expiresAt: days === undefined ? undefined : new Date(now + days * PERIOD_MS.day).toISOString(),
    };
    await this.redis.hset(this.table, key.id, JSON.stringify({ ...key, hash }));
    return { ...key, token };
  }

  async key(id: string): Promise<StoredKey | undefined> {
    return parsed(await this.redis.hget(this.table, id));
  }

  /** Oldest first. */
  async listKeys(): Promise<ApiKey[]> {
    const stored: StoredKey[] = (await this.redis.hvals(this.table)).map((json) => JSON.parse(json));
    return stored.map(({ hash: _, ...key }) => key).sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  }

  /** False if there was no such key. */
  async revokeKey(id: string): Promise<boolean> {
    const removed = await this.redis.hdel(this.table, id);
    await this.redis.publish(this.revocations, id);
    return removed === 1;
  }

  async putTicket(hash: string, ticket: Ticket): Promise<void> {
    const lifeMs = Math.max(1, Date.parse(ticket.expiresAt) - Date.now());
    await this.redis.set(`${this.tickets}:${hash}`, JSON.stringify(ticket), "PX", lifeMs);
  }

  async ticket(hash: string): Promise<Ticket | undefined> {
    return parsed(await this.redis.get(`${this.tickets}:${hash}`));
  }

  /** Of all who ask, one gets it. */
  async takeTicket(hash: string): Promise<Ticket | undefined> {
    return parsed(await this.redis.getdel(`${this.tickets}:${hash}`));
  }

  async revokeTicket(hash: string): Promise<void> {
    await this.takeTicket(hash);
    await this.redis.publish(this.revocations, hash);
  }
}

const parsed = <Value>(json: string | null): Value | undefined => (json ? JSON.parse(json) : undefined);
