import { pathProblem, type Tree } from "@tutti/workspace";
import type { Redis } from "ioredis";
import { randomName } from "../home/owner.ts";
import { pack, unpack } from "./archive.ts";
import { isSatisfied } from "./inputs.ts";
import { type Label, readLabel, writeLabel } from "./products.ts";

const KEPT_SECONDS = 24 * 3600;
/** A setup that builds from the sources has a result for each tree. The first one, and the latest, are kept. */
const MOST_OFFERS = 3;
const LOCK_MS = 3000;

const IF_MINE = (command: string): string =>
  `if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call(${command}) end`;

export type Offer = { id: string; chunks: number; label: Label };

/** Where the machines of a fleet share the results of one setup, and agree on who runs it. */
export class Exchange {
  readonly #redis: Redis;
  readonly #prefix: string;

  constructor(redis: Redis, keyPrefix: string, key: string) {
    this.#redis = redis;
    this.#prefix = `${keyPrefix}:setup:{${key}}`;
  }

  /** Answers the way to unlock, or undefined if another holds it. It lapses soon after its holder dies. */
  async lock(scope: string): Promise<(() => Promise<void>) | undefined> {
    const key = `${this.#prefix}:lock:${scope}`;
    const token = randomName();
    if (!(await this.#redis.set(key, token, "PX", LOCK_MS, "NX"))) return undefined;
    const renew = (): unknown =>
      this.#redis.eval(IF_MINE(`"PEXPIRE", KEYS[1], ${LOCK_MS}`), 1, key, token).catch(() => {});
    const renewal = setInterval(renew, LOCK_MS / 5);
    return async () => {
      clearInterval(renewal);
      await this.#redis.eval(IF_MINE('"DEL", KEYS[1]'), 1, key, token);
    };
  }

  async isTooLarge(): Promise<boolean> {
    return (await this.#redis.exists(`${this.#prefix}:too-large`)) === 1;
  }

  async offerFor(tree: Tree): Promise<Offer | undefined> {
    return (await this.#offers()).findLast(({ label }) => isSatisfied(label.inputs, tree));
  }

  /** Fills a cache entry, and answers its bytes. */
  async download({ id, chunks, label }: Offer, entry: string, signal: AbortSignal): Promise<number> {
    if (label.paths.some(pathProblem)) throw new Error("The shared result names a path outside the workspace.");
    const [redis, key] = [this.#redis, this.#archiveKey(id)];
    async function* read(): AsyncGenerator<Buffer> {
      for (let index = 0; index < chunks; index += 1) {
        signal.throwIfAborted();
        const chunk = await redis.hgetBuffer(key, `${index}`);
        if (!chunk) throw new Error("The shared result has expired.");
        yield chunk;
      }
    }
    writeLabel(entry, label);
    return unpack(read(), entry);
  }

  async upload(entry: string, mostBytes: number, signal: AbortSignal): Promise<void> {
    const offer: Offer = { id: randomName(), chunks: 0, label: readLabel(entry) };
    const key = this.#archiveKey(offer.id);
    let bytes = 0;
    try {
      await pack(entry, async (chunk) => {
        signal.throwIfAborted();
        bytes += chunk.length;
        if (bytes > mostBytes) throw new Error("It is past TUTTI_SETUP_SHARE_MB.");
        await Promise.all([this.#redis.hset(key, `${offer.chunks++}`, chunk), this.#redis.expire(key, KEPT_SECONDS)]);
      });
    } catch (error) {
      await this.#redis.unlink(key);
      // Also when Redis is full: each machine can still run setup for itself.
      if (!signal.aborted)
        await this.#redis.set(`${this.#prefix}:too-large`, `${error}`, "EX", KEPT_SECONDS).catch(() => {});
      return;
    }
    const offers = [...(await this.#offers()), offer];
    for (const { id } of offers.splice(1, Math.max(offers.length - MOST_OFFERS, 0)))
      await this.#redis.unlink(this.#archiveKey(id));
    await this.#redis.set(`${this.#prefix}:offers`, JSON.stringify(offers), "EX", KEPT_SECONDS);
  }

  async #offers(): Promise<Offer[]> {
    return JSON.parse((await this.#redis.get(`${this.#prefix}:offers`)) ?? "[]");
  }

  #archiveKey(id: string): string {
    return `${this.#prefix}:archive:${id}`;
  }
}
