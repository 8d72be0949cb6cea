import { setTimeout as sleep } from "node:timers/promises";
import type { Backbone, RunIndex } from "@tutti/shared";
import type { RunState } from "../run/state.ts";

/** Whoever waited for the run is answered first. */
const PAUSE_MS = 100;
const AT_ONCE = 32;
const RETRY_MS = 5000;

/** Compacts finished runs. A run's visits end only after that, so a visit makes up for a conductor that died. */
export class Archivist {
  private readonly backbone: Backbone;
  private readonly index: RunIndex;
  private readonly waiting = new Map<string, RunState>();
  private readonly underWay = new Map<string, Promise<void>>();
  private working: Promise<void> | undefined;

  constructor(backbone: Backbone, index: RunIndex) {
    this.backbone = backbone;
    this.index = index;
  }

  soon(state: RunState): void {
    this.waiting.set(state.id, state);
    this.working ??= this.work();
  }

  /** Never fails: what goes wrong is logged, and tried again at a later visit. */
  now(state: RunState): Promise<void> {
    const { id, stack } = state;
    this.waiting.delete(id);
    const underWay =
      this.underWay.get(id) ??
      this.archive(state)
        .catch((err: unknown) => {
          this.backbone.log.warn({ err, runId: id }, "the run could not be compacted yet");
          return this.index.visitAt(stack, id, Date.now() + RETRY_MS).catch(() => {});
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
      for (const state of this.waiting.values()) if (batch.push(this.now(state)) === AT_ONCE) break;
      await Promise.all(batch);
    }
    this.working = undefined;
  }

  private async archive({ id, stack, end }: RunState): Promise<void> {
    if (!end) return;
    const { runs } = this.backbone;
    // Each try that fails has seen a write, and an ended run's agents are fenced, so there cannot be many.
    while (!(await runs.compact(id)));
    await this.index.addFinished(id, end.at);
    const [wasDeleted] = await Promise.all([runs.tombstone(id), this.index.endVisits(stack, id)]);
    if (wasDeleted) await this.index.remove(id);
  }
}
