import { randomUUID } from "node:crypto";
import type { Backbone } from "../backbone.ts";
import { script } from "../redis/script.ts";
import clock from "./clock.lua";
import rateLua from "./rate-limits.lua";
import { keepRenewing, LEASE_MS } from "./renewal.ts";

export type RateWish = {
  model: string;
  limit: { requests?: number; tokens?: number };
  tenant: string;
  /** Who is asking. A waiter keeps its place in line under this name, from whichever process it asks again. */
  ticket: string;
  /** An upper bound, and no more than the limit. */
  tokens: number;
};

export type RateLease = {
  /** The call was made, and took this many tokens. By default, all that were reserved. */
  settle(tokens?: number): void;
  /** The call was never made. */
  cancel(): void;
};

export type RateAnswer = { lease: RateLease } | { waitMs: number; hasJoined: boolean };

const rateScript = script<[waitMs: number, hasJoined: number]>(clock, rateLua);
const PARTS = ["calls", "sizes", "line", "waiters", "lapses", "shares"];

/** Requests and tokens a minute for each model, across every process. */
export class RateLimits {
  private readonly backbone: Pick<Backbone, "redis" | "keys">;
  private readonly times: { windowMs: number; leaseMs: number };

  constructor(backbone: Pick<Backbone, "redis" | "keys">, times = { windowMs: 60_000, leaseMs: LEASE_MS }) {
    this.backbone = backbone;
    this.times = times;
  }

  async take({ model, ...wish }: RateWish): Promise<RateAnswer> {
    const { redis, keys } = this.backbone;
    const names = PARTS.map((part) => `${keys.prefix}:{rate:${encodeURIComponent(model)}}:${part}`);
    const call = randomUUID();
    const send = (order: object) => rateScript(redis, names, [JSON.stringify({ ...this.times, call, ...order })]);

    const [waitMs, hasJoined] = await send({ action: "take", ...wish });
    if (waitMs > 0) return { waitMs, hasJoined: hasJoined === 1 };
    const stopRenewing = keepRenewing(() => send({ action: "renew", tokens: wish.tokens }), this.times.leaseMs);
    const end = (order: object): void => {
      stopRenewing();
      // If this is lost, the whole reservation counts, as a dead holder's does.
      send(order).catch(() => {});
    };
    const lease: RateLease = {
      settle: (tokens = wish.tokens) => end({ action: "settle", tokens }),
      cancel: () => end({ action: "cancel" }),
    };
    return { lease };
  }
}
