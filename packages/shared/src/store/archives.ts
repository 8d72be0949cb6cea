import { crc32 } from "node:zlib";
import type { Redis } from "ioredis";
import { LRUCache } from "lru-cache";
import type { Keys } from "../redis/keys.ts";
import { Archive, linesOf } from "./archive.ts";
import { RunDeleted } from "./refusals.ts";
import { runKeys } from "./run-keys.ts";

/** Long enough for the reads of one request, or the pages of one stream. */
const CACHE = { ttl: 5000, ttlAutopurge: true, maxSize: 16 * 2 ** 20 };
const charsOf = (lines: string[]): number => lines.reduce((sum, line) => sum + line.length, 1);

/** Opens compacted runs, and keeps what it decompressed for a moment. */
export class Archives {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly opened = new LRUCache<string, Archive>({ ...CACHE, sizeCalculation: ({ head }) => charsOf(head) });
  private readonly parcels = new LRUCache<string, string[]>({ ...CACHE, sizeCalculation: charsOf });
  private readonly fetching = new Map<string, Promise<string[]>>();

  constructor(redis: Redis, keys: Keys) {
    this.redis = redis;
    this.keys = keys;
  }

  /**
   * Reads a run in whichever form it has. Compaction removes the live keys in one step and is never undone, so a live
   * read that finds something is right, and one that finds nothing is right if there is still no archive afterwards.
   */
  async read<Found>(
    runId: string,
    reader: { live(): Promise<Found>; isEmpty(found: Found): boolean; archived(archive: Archive): Promise<Found> },
  ): Promise<Found> {
    const known = this.opened.get(runId);
    if (known) return reader.archived(known);
    const found = await reader.live();
    if (!reader.isEmpty(found)) return found;
    const [head, deleted] = await this.redis.hmgetBuffer(runKeys(this.keys, runId).state, "archive", "deleted");
    if (deleted) throw new RunDeleted(runId);
    return head ? reader.archived(await this.open(runId, head)) : found;
  }

  async open(runId: string, head: Buffer): Promise<Archive> {
    // After a failover a run may be compacted anew, so its parcels are cached under the head's checksum.
    const edition = `${runId}:${crc32(head)}`;
    const lines = await linesOf(head);
    const archive = new Archive(lines, (number) => this.once(`${edition}:${number}`, () => this.fetch(runId, number)));
    this.opened.set(runId, archive);
    return archive;
  }

  forget(runId: string): void {
    this.opened.delete(runId);
  }

  private async once(name: string, fetch: () => Promise<string[]>): Promise<string[]> {
    const known = this.parcels.get(name) ?? this.fetching.get(name);
    if (known) return known;
    const fetching = fetch().finally(() => this.fetching.delete(name));
    this.fetching.set(name, fetching);
    const lines = await fetching;
    this.parcels.set(name, lines);
    return lines;
  }

  private async fetch(runId: string, number: number): Promise<string[]> {
    const parcel = await this.redis.hgetBuffer(runKeys(this.keys, runId).archive, `${number}`);
    if (!parcel) throw new RunDeleted(runId);
    return linesOf(parcel);
  }
}
