import { randomUUID } from "node:crypto";
import type { Backbone } from "../backbone.ts";
import { script } from "../redis/script.ts";
import type { Bill, CallRequest } from "../store/agent-session.ts";
import { NANO } from "../store/ledger.ts";
import clock from "./clock.lua";
import { type CapSettings, type DailyCap, dailyCapOf, dayOf, endOfDay, tooLittleLeft } from "./daily-caps.ts";
import spendLua from "./daily-spend.lua";
import { keepRenewing, LEASE_MS } from "./renewal.ts";

type Store = Pick<Backbone, "redis" | "keys"> & { settings: CapSettings };
type Account = { tenant: string; day: string };

/** Calls in flight are not in it yet. `resetsAt` is an ISO time. */
export type TenantSpend = { tenant: string; usd: number; tokens: number; cap?: DailyCap; resetsAt: string };

export type DailyReservation =
  | { status: "granted"; output: number; settle(bill: Bill): void }
  /** It would fit once other calls have settled. */
  | { status: "wait" }
  /** `until` is when the day turns, unless the call is too large for a whole day's cap. */
  | { status: "refused"; message: string; until?: number };

type ReserveReply = ["granted", number] | ["wait"] | ["refused", keyof DailyCap, number];

const spendScript = script<unknown>(clock, spendLua);
/** A tenant with no cap is only counted, so its calls are added up in the process and stored together. */
const BATCH_MS = 5000;

const totalsKey = ({ keys }: Store, day: string): string => `${keys.prefix}:{spend}:${day}`;

function send<Reply>(store: Store, { tenant, day }: Account, order: object): Promise<Reply> {
  const totals = totalsKey(store, day);
  const names = [totals, `${totals}:holds:${tenant}`, `${totals}:leases:${tenant}`];
  return spendScript(store.redis, names, [JSON.stringify({ tenant, ...order })]) as Promise<Reply>;
}

const amountsOf = ({ usd = 0, input = 0, output = 0 }: Bill): { usd: number; tokens: number } => ({
  usd: Math.round(usd * NANO),
  tokens: input + output,
});

export async function spendToday(store: Store, tenant: string): Promise<TenantSpend> {
  const at = Date.now();
  const [usd, tokens] = await send<[number, number]>(store, { tenant, day: dayOf(at) }, { action: "read" });
  const resetsAt = new Date(endOfDay(at)).toISOString();
  return { tenant, usd: usd / NANO, tokens, cap: dailyCapOf(store.settings, tenant), resetsAt };
}

/** Of every tenant that has called a model today. */
export async function allSpendToday(store: Store): Promise<TenantSpend[]> {
  const fields = await store.redis.hkeys(totalsKey(store, dayOf(Date.now())));
  const tenants = fields.flatMap((field) => /^usd:(.*)/s.exec(field)?.[1] ?? []).sort();
  return Promise.all(tenants.map((tenant) => spendToday(store, tenant)));
}

/** Keeps each tenant's spend for the day, across every process, and holds it to the tenant's cap. */
export class DailySpend {
  private readonly store: Store;
  private readonly leaseMs: number;
  private readonly unsent = new Map<string, { account: Account; usd: number; tokens: number }>();
  private timer: NodeJS.Timeout | undefined;

  constructor(store: Store, leaseMs = LEASE_MS) {
    this.store = store;
    this.leaseMs = leaseMs;
  }

  capOf(tenant: string): DailyCap | undefined {
    return dailyCapOf(this.store.settings, tenant);
  }

  /** A call belongs to the day on which it began. */
  async reserve(
    tenant: string,
    { input, output, floor, price }: Omit<CallRequest, "limit">,
  ): Promise<DailyReservation> {
    const at = Date.now();
    const account = { tenant, day: dayOf(at) };
    const cap = this.capOf(tenant);
    if (!cap) return { status: "granted", output, settle: (bill) => this.tally(account, bill) };

    const lease = { call: randomUUID(), leaseMs: this.leaseMs };
    const reply = await send<ReserveReply>(this.store, account, {
      action: "reserve",
      ...lease,
      input,
      output,
      floor,
      price: price && { input: price.input * NANO, output: price.output * NANO },
      cap: { ...cap, usd: cap.usd && Math.floor(cap.usd * NANO) },
    });
    if (reply[0] === "wait") return { status: "wait" };
    if (reply[0] === "refused")
      return refusal(tooLittleLeft(tenant, cap, reply[1]), reply[2] === 1 ? endOfDay(at) : undefined);

    const stopRenewing = keepRenewing(() => send(this.store, account, { action: "renew", ...lease }), this.leaseMs);
    const settle = (bill: Bill): void => {
      stopRenewing();
      // If this is lost, the whole reservation is spent, as a dead holder's is.
      send(this.store, account, { action: "settle", ...lease, ...bill, ...amountsOf(bill) }).catch(() => {});
    };
    return { status: "granted", output: reply[1], settle };
  }

  /** Sends what was added up. It does not wait, since a process must be able to stop while Redis is away. */
  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const { account, ...amounts } of this.unsent.values())
      send(this.store, account, { action: "add", ...amounts }).catch(() => {});
    this.unsent.clear();
  }

  private tally(account: Account, bill: Bill): void {
    const { usd, tokens } = amountsOf(bill);
    if (usd === 0 && tokens === 0) return;
    const name = `${account.day}:${account.tenant}`;
    const earlier = this.unsent.get(name) ?? { usd: 0, tokens: 0 };
    this.unsent.set(name, { account, usd: earlier.usd + usd, tokens: earlier.tokens + tokens });
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS).unref();
  }
}

function refusal(shortfall: string, until: number | undefined): DailyReservation {
  const next =
    until === undefined
      ? "Not even a whole day's would do: raise the cap, then send the run a message."
      : `The run goes on at ${new Date(until).toISOString()}, or at a message once the cap is raised.`;
  return { status: "refused", message: `${shortfall} for the next call. ${next}`, until };
}
