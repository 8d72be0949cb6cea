import type { Company } from "./suspicion.ts";

export type Place = { tenant: string; company: Company; isLeaving?: true };

/** Bounds the agents that one process runs at once, across all its queues, and shares that room between tenants. */
export class Places {
  private readonly count: number;
  private readonly held = new Set<Place>();
  private readonly heldBy = new Map<string, number>();
  private readonly line = new Map<Place, (admitted: boolean) => void>();
  /** Those that hold a place, or wait for one, and are choosy about their company. */
  private readonly suspects = new Set<Place>();
  /** How many of each tenant's agents should make room for other tenants. */
  private owed = new Map<string, number>();

  constructor(count: number) {
    this.count = count;
  }

  get isFull(): boolean {
    return this.held.size >= this.count;
  }

  /** False if no place came free in time. One that must be alone waits for as long as the others take to leave. */
  take(place: Place, patienceMs: number): boolean | Promise<boolean> {
    if (place.company !== "any") this.suspects.add(place);
    if (this.fits(place)) return this.seat(place);
    return new Promise((resolve) => {
      const leaveLine = (admitted: boolean): void => {
        clearTimeout(timer);
        this.line.delete(place);
        if (!admitted) this.suspects.delete(place);
        resolve(admitted && this.seat(place));
      };
      const timer = place.company === "none" ? undefined : setTimeout(leaveLine, patienceMs, false);
      this.line.set(place, leaveLine);
    });
  }

  give(place: Place): void {
    this.held.delete(place);
    if (addTo(this.heldBy, place.tenant, -1) === 0) this.heldBy.delete(place.tenant);
    this.clear(place);
  }

  /** Its agent is no longer a suspect. */
  clear(place: Place): void {
    this.suspects.delete(place);
    for (let next = this.nextInLine(); next; next = this.nextInLine()) this.line.get(next)?.(true);
  }

  dismissLine(): void {
    for (const leaveLine of this.line.values()) leaveLine(false);
  }

  /**
   * Works out who should make room, from the tenant of each job that waits in the queues. A place moves from the tenant
   * that has most to one that has at least two fewer, or none at all.
   */
  weigh(queued: string[]): void {
    this.owed = new Map();
    if (!this.isFull) return;
    const shares = new Map<string, number>();
    for (const { tenant, isLeaving } of this.held) if (!isLeaving) addTo(shares, tenant, 1);
    const inLine = [...this.line.keys()].filter(({ company }) => company === "any").map(({ tenant }) => tenant);
    for (const tenant of [...inLine, ...queued]) {
      const [richest, most] = [...shares].reduce((a, b) => (b[1] > a[1] ? b : a), [tenant, 0]);
      const share = shares.get(tenant) ?? 0;
      if (most <= (share === 0 ? 0 : share + 1)) continue;
      addTo(shares, richest, -1);
      addTo(shares, tenant, 1);
      addTo(this.owed, richest, 1);
    }
  }

  /** Asked between an agent's steps, so the places that are wanted are given up by whoever can do so first. */
  mustGiveWay(place: Place): boolean {
    if (place.isLeaving) return true;
    if (this.owed.get(place.tenant)) addTo(this.owed, place.tenant, -1);
    else if (this.suspects.has(place) || !this.hasLoner) return false;
    place.isLeaving = true;
    return true;
  }

  private get hasLoner(): boolean {
    return this.suspects.size > 0 && [...this.suspects].some(({ company }) => company === "none");
  }

  private fits({ company }: Place): boolean {
    if (company === "none") return this.held.size === 0;
    if (this.isFull || this.hasLoner) return false;
    // With this many at once, the rounds together and the rounds alone take about as long.
    return company === "any" || [...this.suspects].filter((each) => this.held.has(each)).length < Math.sqrt(this.count);
  }

  private seat(place: Place): true {
    this.held.add(place);
    addTo(this.heldBy, place.tenant, 1);
    return true;
  }

  /** The earliest, of the tenant that holds fewest places. */
  private nextInLine(): Place | undefined {
    if (this.isFull) return undefined;
    const shareOf = ({ tenant }: Place): number => this.heldBy.get(tenant) ?? 0;
    let next: Place | undefined;
    for (const place of this.line.keys())
      if ((!next || shareOf(place) < shareOf(next)) && this.fits(place)) next = place;
    return next;
  }
}

function addTo(counts: Map<string, number>, tenant: string, amount: number): number {
  const count = (counts.get(tenant) ?? 0) + amount;
  counts.set(tenant, count);
  return count;
}
