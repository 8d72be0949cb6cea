import { setTimeout as sleep } from "node:timers/promises";
import type { Backbone, RunIndex } from "@tutti/shared";

/** `step` ended it, and is unknown once it has been compacted. */
export type Finished = { id: string; stack: string; at: number; step?: string };

/** Whoever waited for the run is answered first. */
const PAUSE_MS = 100;
const AT_ONCE = 32;
const RETRY_MS = 3000;

/** Compacts finished runs. A run's visits end only after that, so a visit makes up for a conductor that died. */
export class Archivist {
  private readonly backbone: Backbone;
  private readonly index: RunIndex;
  private readonly waiting = new Map<string, Finished>();
  private readonly underWay = new Map<string, Promise<void>>();
  private working: Promise<void> | undefined;

  constructor(backbone: Backbone, index: RunIndex) {
    this.backbone = backbone;
    this.index = index;
  }

  soon(run: Finished): void {
    this.waiting.set(run.id, run);
    this.working ??= this.work();
  }

  /** Never fails: what goes wrong is logged, and tried again at a later visit. */
  now(run: Finished): Promise<void> {
    const { id } = run;
    this.waiting.delete(id);
    const underWay =
      this.underWay.get(id) ??
      this.archive(run)
        .catch((err: unknown) => {
          this.backbone.log.warn({ err, runId: id }, "the run could not be compacted yet");
          return this.putOff(run).catch(() => {});
        })
        .finally(() => this.underWay.delete(id));
    this.underWay.set(id, underWay);
    return underWay;
  }

  /** Resolves once nothing waits. */
  async idle(): Promise<void> {
    await this.working;
  }

  private async work(): Promise<void> {
    await sleep(PAUSE_MS);
    while (this.waiting.size > 0) {
      const batch: Promise<void>[] = [];
      for (const run of this.waiting.values()) if (batch.push(this.now(run)) === AT_ONCE) break;
      await Promise.all(batch);
    }
    this.working = undefined;
  }

  private async archive(run: Finished): Promise<void> {
    const { id, stack, at, step } = run;
    const { runs } = this.backbone;
    // Another conductor may have compacted it first, which the visit finds.
    if (step && !(await runs.compact(id, step))) return this.putOff(run);
    await this.index.addFinished(id, at);
    const [wasDeleted] = await Promise.all([runs.tombstone(id), this.index.endVisits(stack, id)]);
    if (wasDeleted) await this.index.remove(id);
  }

  private putOff({ id, stack }: Finished): Promise<void> {
    return this.index.visitAt(stack, id, Date.now() + RETRY_MS);
  }
}
