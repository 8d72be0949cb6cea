import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { REJOINED, subscriberOf } from "./clients.ts";
import { logOutages } from "./connect.ts";

export type Listener = {
  message(payload: string): void;
  /** Pub/sub forgets what was sent during an outage, so the listener must catch up from stored state. */
  missed(): void;
};

/** All of a process's subscriptions, on one connection. */
export class Channels {
  private readonly subscriber: Redis;
  private readonly channels = new Map<string, { listeners: Set<Listener>; subscribed: Promise<unknown> }>();

  constructor(redis: Redis, log: Logger) {
    this.subscriber = subscriberOf(redis);
    logOutages(this.subscriber, log.child({}, { level: "silent" }));
    this.subscriber.on("message", (channel: string, payload: string) => {
      for (const listener of this.channels.get(channel)?.listeners ?? []) listener.message(payload);
    });
    // A failure here is another outage, whose end starts this again.
    const catchUp = (): void => void this.resubscribe().catch(() => {});
    this.subscriber.on(REJOINED, catchUp);
    // A node that fails takes its last messages with it, whichever node the subscriber listens to.
    if (redis.isCluster) redis.on(REJOINED, catchUp);
  }

  /** Resolves, once messages are sure to arrive, to the function that ends the subscription. */
  async listen(channel: string, listener: Listener): Promise<() => void> {
    const entry = this.channels.get(channel) ?? {
      listeners: new Set(),
      subscribed: this.subscriber.subscribe(channel),
    };
    this.channels.set(channel, entry);
    entry.listeners.add(listener);
    await entry.subscribed;
    return () => {
      if (!entry.listeners.delete(listener) || entry.listeners.size > 0) return;
      this.channels.delete(channel);
      this.subscriber.unsubscribe(channel).catch(() => {});
    };
  }

  close(): void {
    this.subscriber.disconnect();
  }

  private async resubscribe(): Promise<void> {
    await Promise.all([...this.channels.keys()].map((channel) => this.subscriber.subscribe(channel)));
    for (const { listeners } of this.channels.values()) for (const listener of listeners) listener.missed();
  }
}
