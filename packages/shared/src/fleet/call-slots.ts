import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { Channels } from "../redis/channels.ts";
import type { Keys } from "../redis/keys.ts";
import { script } from "../redis/script.ts";
import slotsLua from "./call-slots.lua";
import clock from "./clock.lua";

const slotsScript = script<string[]>(clock, slotsLua);
const LEASE_MS = 4000;
const RENEW_MS = 1000;

/** Model calls in flight across every process. Tenants that wait take turns. */
export class CallSlots {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly limit: number;
  /** This process's tickets, each with what to do when its turn comes. */
  private readonly tickets = new Map<string, () => void>();
  private readonly renewal = setInterval(() => this.stand([...this.tickets.keys()]), RENEW_MS).unref();

  private constructor(redis: Redis, keys: Keys, limit: number) {
    this.redis = redis;
    this.keys = keys;
    this.limit = limit;
  }

  static async open(redis: Redis, keys: Keys, channels: Channels, limit: number): Promise<CallSlots> {
    const slots = new CallSlots(redis, keys, limit);
    // The news of a turn may be old, as after a freeze, so Redis is asked. One that is missed is found by the next renewal.
    const message = (ticket: string): void => void (slots.tickets.has(ticket) && slots.stand([ticket]));
    await channels.listen(keys.channel("call-slots"), { message, missed: () => {} });
    return slots;
  }

  /** Resolves to the function that gives the slot back. */
  take(tenant: string, signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    const ticket = `${randomUUID()}:${tenant}`;
    const leave = (): void => {
      if (this.tickets.delete(ticket)) void this.send("leave", [ticket]);
    };
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        leave();
        reject(signal.reason);
      };
      signal.addEventListener("abort", giveUp, { once: true });
      this.tickets.set(ticket, () => {
        signal.removeEventListener("abort", giveUp);
        resolve(leave);
      });
      void this.stand([ticket]);
    });
  }

  close(): void {
    clearInterval(this.renewal);
  }

  private async stand(tickets: string[]): Promise<void> {
    if (tickets.length === 0) return;
    for (const ticket of await this.send("stand", tickets)) this.tickets.get(ticket)?.();
  }

  /** A failure is mended by the next renewal, or by the lease running out. */
  private send(action: "stand" | "leave", tickets: string[]): Promise<string[]> {
    const args = [action, this.limit, LEASE_MS, this.keys.channel("call-slots"), ...tickets];
    return slotsScript(this.redis, this.keys.callSlots, args).catch(() => []);
  }
}
