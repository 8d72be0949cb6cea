import type { Event, WEBHOOK_EVENTS, Webhook } from "@tutti/contract";
import type { Backbone } from "@tutti/shared";
import { script } from "@tutti/shared/script";
import claimLua from "./claim.lua";
import replaceLua from "./replace.lua";

/** A tenant's own is named by a hash of its URL, so that its secret stays in the settings and can be changed there. */
export type Endpoint = Pick<Webhook, "events"> & (Pick<Webhook, "url" | "secret"> | { ofTenant: string });
export type Notice = Pick<Event, "seq" | "at"> & { type: (typeof WEBHOOK_EVENTS)[number] };

/** A run whose log has been read up to `after`. `request` is its hash, where an idempotency key gave the run its id. */
export type Watch = {
  kind: "watch";
  runId: string;
  tenant: string;
  request?: string;
  endpoints: Endpoint[];
  since: number;
  after: number;
};
export type Delivery = Notice & {
  kind: "delivery";
  runId: string;
  tenant: string;
  endpoint: Endpoint;
  failures: number;
};
export type Entry<Task = Watch | Delivery> = { id: string; task: Task };
export type Booking = Entry & { dueAt: number };

const claimScript = script<string[]>(claimLua);
const replaceScript = script<0 | 1>(replaceLua);

/** What is left to do for webhooks, by when it is due. All stacks share it, so that it outlives a one-off stack. */
export class Agenda {
  private readonly redis: Backbone["redis"];
  private readonly keys: [due: string, tasks: string];

  constructor({ redis, keys }: Backbone) {
    this.redis = redis;
    this.keys = [`${keys.prefix}:{webhooks}:due`, `${keys.prefix}:{webhooks}:tasks`];
  }

  /** One that is already there stays as it is. */
  async add(booking: Booking): Promise<void> {
    await this.swap(booking.id, "", [booking]);
  }

  async read(id: string): Promise<Entry | undefined> {
    const json = await this.redis.hget(this.keys[1], id);
    return json ? { id, task: JSON.parse(json) } : undefined;
  }

  async claim(now: number, leaseEnd: number, most: number): Promise<Entry[]> {
    const claimed = await claimScript(this.redis, this.keys, [now, leaseEnd, most]);
    return claimed.flatMap((id, index) => (index % 2 ? [] : { id, task: JSON.parse(claimed[index + 1] ?? "") }));
  }

  async putOff(ids: string[], dueAt: number): Promise<void> {
    if (ids.length > 0) await this.redis.zadd(this.keys[0], "XX", ...ids.flatMap((id) => [dueAt, id]));
  }

  /** False if another conductor changed it first. */
  replace({ id, task }: Entry, next: Booking[]): Promise<boolean> {
    return this.swap(id, JSON.stringify(task), next);
  }

  private async swap(id: string, asRead: string, next: Booking[]): Promise<boolean> {
    const bookings = next.flatMap(({ id, task, dueAt }) => [id, JSON.stringify(task), dueAt]);
    return (await replaceScript(this.redis, this.keys, [id, asRead, ...bookings])) === 1;
  }
}
