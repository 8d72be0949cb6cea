/** Bounds the agents that one process runs at once, across all its queues. */
export class Places {
  private free: number;
  private readonly line = new Set<() => void>();

  constructor(count: number) {
    this.free = count;
  }

  /** False if no place came free in time. */
  take(patienceMs: number): boolean | Promise<boolean> {
    if (this.free > 0) {
      this.free--;
      return true;
    }
    return new Promise((resolve) => {
      const leaveLine = (admitted: boolean): void => {
        clearTimeout(timer);
        this.line.delete(admit);
        resolve(admitted);
      };
      const admit = (): void => leaveLine(true);
      const timer = setTimeout(leaveLine, patienceMs, false);
      this.line.add(admit);
    });
  }

  give(): void {
    const [admitNext] = this.line;
    if (admitNext) admitNext();
    else this.free++;
  }
}
