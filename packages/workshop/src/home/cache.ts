import { hash } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pacer } from "@tutti/workspace";
import { statsOf } from "../disk/walk.ts";
import { randomName } from "./owner.ts";
import type { Yard } from "./yard.ts";

/** An entry that stays, unchanged, until it is released. */
export type Lease = { folder: string; release(): void };
/** Fills a folder, and answers the bytes that it takes on disk. */
export type Build = (folder: string) => Promise<number>;

export const keyOf = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 32);

/**
 * Finished folders that the processes of one home share, each named `KEY.BYTES.RANDOM`. A lease is a file in the entry's
 * `users` folder, and eviction starts by removing that folder: the kernel refuses while it holds a lease, and no lease
 * can be made once it is gone. So there is no lock to be left behind. The folder's mtime is the entry's last use.
 */
export class Cache {
  readonly #folder: string;
  readonly #yard: Yard;
  readonly #mostBytes: number;
  readonly #building = new Map<string, Promise<unknown>>();

  constructor(yard: Yard, mostBytes: number) {
    this.#folder = join(yard.home, "cache");
    this.#yard = yard;
    this.#mostBytes = mostBytes;
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
  }

  /** The entry of this key, which is built if there is none. */
  async obtain(key: string, build: Build): Promise<Lease> {
    while (this.#building.has(key)) await this.#building.get(key);
    for (const lease of this.entries(key)) return lease;
    const adding = this.#addOnce(key, build);
    this.#building.set(
      key,
      adding.catch(() => {}).finally(() => this.#building.delete(key)),
    );
    return adding;
  }

  /** Leases each in turn. */
  *entries(key: string): Generator<Lease> {
    for (const name of readdirSync(this.#folder).sort()) {
      const lease = name.startsWith(`${key}.`) && this.#lease(join(this.#folder, name));
      if (lease) yield lease;
    }
  }

  async add(key: string, build: Build): Promise<Lease> {
    return this.#publish(key, await this.#draft(build));
  }

  /** Evicts one entry that nobody uses and whose key starts with `prefix`. `take` may move things out of it first. */
  salvage<Taken>(prefix: string, take: (folder: string) => Taken): Taken | undefined {
    for (const name of readdirSync(this.#folder)) {
      const entry = join(this.#folder, name);
      const folder = name.startsWith(prefix) && this.#retire(entry) && this.#yard.takeIn(entry);
      if (!folder) continue;
      try {
        return take(folder);
      } finally {
        this.#yard.discard(folder);
      }
    }
    return undefined;
  }

  /** Evicts what nobody uses, least recently used first, until the rest is within the bound. */
  async trim(): Promise<void> {
    const entries = readdirSync(this.#folder).map((name) => ({
      folder: join(this.#folder, name),
      bytes: Number(name.split(".")[1]) || 0,
      usedAt: statsOf(join(this.#folder, name, "users"))?.mtimeMs ?? 0,
    }));
    let total = entries.reduce((sum, entry) => sum + entry.bytes, 0);
    const pace = pacer();
    for (const { folder, bytes } of entries.sort((a, b) => a.usedAt - b.usedAt)) {
      if (total <= this.#mostBytes) return;
      if (!this.#retire(folder)) continue;
      this.#yard.discard(folder);
      total -= bytes;
      await pace();
    }
  }

  /** Another process may have built the same meanwhile. */
  async #addOnce(key: string, build: Build): Promise<Lease> {
    const draft = await this.#draft(build);
    for (const lease of this.entries(key)) {
      this.#yard.discard(draft.folder);
      return lease;
    }
    return this.#publish(key, draft);
  }

  async #draft(build: Build): Promise<{ folder: string; bytes: number }> {
    const folder = this.#yard.newFolder();
    try {
      return { folder, bytes: await build(folder) };
    } catch (error) {
      this.#yard.discard(folder);
      throw error;
    }
  }

  async #publish(key: string, draft: { folder: string; bytes: number }): Promise<Lease> {
    const folder = join(this.#folder, `${key}.${draft.bytes}.${randomName()}`);
    const user = this.#newUser();
    mkdirSync(join(draft.folder, "users"));
    writeFileSync(join(draft.folder, "users", user), "");
    renameSync(draft.folder, folder);
    await this.trim();
    return leaseOf(folder, user);
  }

  #lease(folder: string): Lease | undefined {
    const user = this.#newUser();
    try {
      writeFileSync(join(folder, "users", user), "");
      return leaseOf(folder, user);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  #newUser(): string {
    return `${this.#yard.owner}.${randomName()}`;
  }

  /** Whether the entry has no user, and can get none. */
  #retire(folder: string): boolean {
    const users = join(folder, "users");
    try {
      for (const user of readdirSync(users)) {
        if (!this.#yard.isAlive(user.slice(0, user.indexOf(".")))) rmSync(join(users, user), { force: true });
      }
      rmdirSync(users);
    } catch (error) {
      // If it is gone already, another process began the eviction, and may have died since.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") return false;
    }
    return true;
  }
}

const leaseOf = (folder: string, user: string): Lease => ({
  folder,
  release: () => rmSync(join(folder, "users", user), { force: true }),
});
