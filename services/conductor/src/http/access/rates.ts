import { type AccessCounters, type Count, PERIOD_MS } from "@tutti/shared";
import { LRUCache } from "lru-cache";

type Share = { left: number; total: number; isLast: boolean; until: number; refill?: Promise<void> };

/** A conductor takes this part of a minute's allowance at a time. */
const SHARES = 200;

/** Allowances for a minute that hold across conductors. They are drawn in shares, so most uses ask Redis nothing. */
export class Rates {
  private readonly counters: AccessCounters;
  private readonly subject: string;
  private readonly shares = new LRUCache<string, Share>({ max: 50_000 });

  constructor(counters: AccessCounters, subject: string) {
    this.counters = counters;
    this.subject = subject;
  }

  /** Uses one of `perMinute`. Gives 0, or else the seconds until there are more. */
  async take(name: string, perMinute: number): Promise<number> {
    const share = this.shares.get(name) ?? { left: 0, total: 0, isLast: false, until: 0 };
    this.shares.set(name, share);
    while (share.left === 0 || share.until <= performance.now()) {
      const seconds = secondsBarred(share);
      if (seconds) return seconds;
      share.refill ??= this.refill(name, perMinute, share).finally(() => {
        share.refill = undefined;
      });
      await share.refill;
    }
    share.left--;
    return 0;
  }

  /** As far as this conductor knows. */
  isSpent(name: string): boolean {
    const share = this.shares.peek(name);
    return share !== undefined && secondsBarred(share) > 0;
  }

  private async refill(name: string, perMinute: number, share: Share): Promise<void> {
    const size = Math.ceil(perMinute / SHARES);
    const { total, msLeft } =
      (await this.counters.add("minute", `${this.subject}:${name}`, size)) ?? countedHere(share, size);
    share.total = total;
    share.left = Math.max(0, Math.min(size, perMinute - (total - size)));
    share.isLast = total >= perMinute;
    share.until = performance.now() + msLeft;
  }
}

/** A full Redis must still be read and emptied, so each conductor then counts on by itself. */
function countedHere({ total, until }: Share, size: number): Count {
  const msLeft = until - performance.now();
  return msLeft > 0 ? { total: total + size, msLeft } : { total: size, msLeft: PERIOD_MS.minute };
}

const secondsBarred = ({ left, isLast, until }: Share): number =>
  left === 0 && isLast ? Math.max(0, until - performance.now()) / 1000 : 0;
