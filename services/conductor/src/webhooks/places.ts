import pLimit, { type LimitFunction } from "p-limit";

/** Tries under way on one conductor. A silent host fills only its own places, and a tenant's hosts only the tenant's. */
const MOST_TO_HOST = 32;
const MOST_OF_TENANT = 256;
/** In each line. The rest stay in Redis, where another conductor may take them. */
const MOST_WAITING = 512;

/** Lets deliveries take turns. */
export class Places {
  private readonly lines = new Map<string, { limit: LimitFunction; size: number }>();

  /** Does the work once there is a place for it. "crowded" if too many wait already. */
  take<Result>(tenant: string, host: string, work: () => Promise<Result>): Promise<Result | "crowded"> {
    return this.inLine(`${tenant} ${host}`, MOST_TO_HOST, () => this.inLine(tenant, MOST_OF_TENANT, work));
  }

  private async inLine<Result>(name: string, places: number, work: () => Promise<Result>): Promise<Result | "crowded"> {
    const line = this.lines.get(name) ?? { limit: pLimit(places), size: 0 };
    if (line.size >= places + MOST_WAITING) return "crowded";
    this.lines.set(name, line);
    line.size++;
    try {
      return await line.limit(work);
    } finally {
      if (--line.size === 0) this.lines.delete(name);
    }
  }
}
