import { createHmac, timingSafeEqual } from "node:crypto";
import {
  adminToken,
  type Backbone,
  CredentialStore,
  DEFAULT_TENANT,
  hashOfToken,
  keyIdOf,
  kindOfToken,
  newToken,
  type StoredKey,
  type Ticket,
} from "@tutti/shared";
import { LRUCache } from "lru-cache";
import type { Caller } from "../caller.ts";

/** Revocations are announced. This bounds the harm of an announcement that is lost unnoticed. */
const TRUST_MS = 10_000;
/** Below this length, an operator's own token might be guessed. */
const STRONG_TOKEN_CHARS = 32;

const ADMIN: Caller = { tenant: DEFAULT_TENANT, scopes: ["admin"] };

const sameText = (a: string, b: string): boolean =>
  a.length === b.length && timingSafeEqual(Buffer.from(a), Buffer.from(b));
const hasExpired = ({ expiresAt }: { expiresAt?: string }): boolean =>
  expiresAt !== undefined && Date.parse(expiresAt) <= Date.now();

/** Says whose a token is, mostly from memory, and tells those who hold one open when it ends. */
export class Credentials {
  readonly store: CredentialStore;
  private readonly adminHash: string;
  private readonly isAdminTokenStrong: boolean;
  // Lookups are kept from their start, so that a revocation also discards one that is under way.
  private readonly keys = new LRUCache<string, Promise<StoredKey | undefined>>({ max: 10_000, ttl: TRUST_MS });
  private readonly sessions = new LRUCache<string, Promise<Ticket | undefined>>({ max: 10_000, ttl: TRUST_MS });
  private readonly watchers = new Map<string, Set<() => void>>();

  private constructor({ redis, keys, settings }: Backbone) {
    this.store = new CredentialStore(redis, keys);
    const token = adminToken(settings);
    this.adminHash = hashOfToken(token);
    this.isAdminTokenStrong = token.length >= STRONG_TOKEN_CHARS;
  }

  static async open(backbone: Backbone, stopping: AbortSignal): Promise<Credentials> {
    const credentials = new Credentials(backbone);
    await backbone.channels.listen(credentials.store.revocations, {
      message: (id) => credentials.forget(id),
      missed: () => credentials.forget(),
    });
    const timer = setInterval(() => credentials.recheck(), TRUST_MS).unref();
    stopping.addEventListener("abort", () => clearInterval(timer));
    return credentials;
  }

  /** `isGuessing`: the sender has failed too often, so a token that could be guessed is not even compared. */
  async identify(token: string, isGuessing = false): Promise<Caller | undefined> {
    const hash = hashOfToken(token);
    if (sameText(hash, this.adminHash)) return isGuessing && !this.isAdminTokenStrong ? undefined : ADMIN;
    const kind = kindOfToken(token);
    if (kind === "key") return this.callerOfKey(keyIdOf(hash), hash);
    if (kind !== "session") return undefined;
    return this.callerOfTicket(token, await remembered(this.sessions, hash, () => this.store.ticket(hash)));
  }

  /** A sign-in code works once. */
  async redeem(code: string): Promise<Caller | undefined> {
    return this.callerOfTicket(code, await this.store.takeTicket(hashOfToken(code)));
  }

  async issue(
    kind: "session" | "code",
    { key }: Caller,
    seconds: number,
  ): Promise<{ token: string; expiresAt: string }> {
    const token = newToken(kind);
    const expiresAt = new Date(Date.now() + seconds * 1000).toISOString();
    await this.store.putTicket(hashOfToken(token), { ...(key ? { key } : { seal: this.sealOf(token) }), expiresAt });
    return { token, expiresAt };
  }

  async revokeKey(id: string): Promise<boolean> {
    return this.store.revokeKey(id).finally(() => this.forget(id));
  }

  async endSession(token: string): Promise<void> {
    const hash = hashOfToken(token);
    await this.store.revokeTicket(hash).finally(() => this.forget(hash));
  }

  /** Calls `onEnd` once the token no longer works. Returns the function that stops that. */
  watch(token: string, onEnd: () => void): () => void {
    const watchers = this.watchers.get(token) ?? new Set();
    this.watchers.set(token, watchers.add(onEnd));
    // It may have ended since the request was let in.
    this.recheck([token]);
    return () => {
      if (watchers.delete(onEnd) && watchers.size === 0) this.watchers.delete(token);
    };
  }

  private forget(id?: string): void {
    for (const cache of [this.keys, this.sessions]) {
      if (id) cache.delete(id);
      else cache.clear();
    }
    this.recheck();
  }

  private recheck(tokens: Iterable<string> = this.watchers.keys()): void {
    for (const token of tokens) {
      const end = (): void => {
        for (const onEnd of this.watchers.get(token) ?? []) onEnd();
      };
      // If Redis fails, the next round asks again.
      this.identify(token).then(
        (caller) => caller ?? end(),
        () => {},
      );
    }
  }

  private async callerOfKey(id: string, hash?: string): Promise<Caller | undefined> {
    const key = await remembered(this.keys, id, () => this.store.key(id));
    if (!key || hasExpired(key) || (hash && !sameText(hash, key.hash))) return undefined;
    return { tenant: key.tenant, scopes: key.scopes, key: id };
  }

  private async callerOfTicket(token: string, ticket: Ticket | undefined): Promise<Caller | undefined> {
    if (!ticket || hasExpired(ticket)) return undefined;
    if ("key" in ticket) return this.callerOfKey(ticket.key);
    return sameText(ticket.seal, this.sealOf(token)) ? ADMIN : undefined;
  }

  /** Ties a ticket to today's admin token, and gives a reader of Redis nothing to guess that token against. */
  private sealOf(token: string): string {
    return createHmac("sha256", token).update(this.adminHash).digest("hex");
  }
}

/** What is not found is not kept, so that wrong tokens cannot push the right ones out. */
function remembered<Value>(
  cache: LRUCache<string, Promise<Value | undefined>>,
  id: string,
  load: () => Promise<Value | undefined>,
): Promise<Value | undefined> {
  const known = cache.get(id);
  if (known) return known;
  const loading = load();
  cache.set(id, loading);
  const drop = (): boolean => cache.delete(id);
  loading.then((value) => value ?? drop(), drop);
  return loading;
}
