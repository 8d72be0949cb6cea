import type { AccessCounters, Backbone } from "@tutti/shared";
import { HttpError } from "../problems.ts";

/** The part of Redis's memory that a tenant may have sent in a day, once Redis is crowded. */
const SHARE = 0.25;
/** Smaller bodies are added up here first, so that most requests ask Redis nothing. */
const BATCH_BYTES = 256 * 1024;
const RETRY_SECONDS = 300;

/** What each tenant has sent in a day. The one that fills Redis is refused before the others would be. */
export class Footprints {
  private readonly counters: AccessCounters;
  private readonly memory: Backbone["memory"];
  private readonly unsent = new Map<string, number>();

  constructor(counters: AccessCounters, memory: Backbone["memory"]) {
    this.counters = counters;
    this.memory = memory;
  }

  async add(tenant: string, bytes: number): Promise<void> {
    const unsent = (this.unsent.get(tenant) ?? 0) + bytes;
    this.unsent.set(tenant, unsent < BATCH_BYTES ? unsent : 0);
    if (unsent >= BATCH_BYTES) await this.counters.add("day", `bytes:${tenant}`, unsent);
  }

  async requireRoom(tenant: string): Promise<void> {
    const { isCrowded, limitBytes } = await this.memory.read();
    const sent = isCrowded ? await this.counters.add("day", `bytes:${tenant}`, 0) : undefined;
    if (!sent || sent.total <= SHARE * limitBytes) return;
    const cause = `Redis is filling up, and the tenant has sent ${Math.round(sent.total / 2 ** 20)} MB within a day`;
    const message = `${cause}. The room that is left is kept for others. Delete old runs, or raise its maxmemory.`;
    throw new HttpError(429, "too_much_stored", message, RETRY_SECONDS);
  }
}
