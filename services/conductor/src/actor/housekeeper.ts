import { type Backbone, CHARTER, type Charter, RunDeleted, type Tombstone } from "@tutti/shared";
import { TenantSnapshots } from "@tutti/workspace";
import type { RunState } from "../run/state.ts";
import type { RunActor } from "./run-actor.ts";

const DAY_MS = 86_400_000;
const SOONEST_LOOK_AGAIN_MS = 600_000;
const DELETIONS_AT_ONCE = 100;

/** Deletes runs, and frees what nothing needs. Every conductor may do the same at the same time. */
export class Housekeeper {
  private readonly backbone: Backbone;
  private readonly actor: RunActor;
  private readonly snapshots: TenantSnapshots;

  constructor(backbone: Backbone, actor: RunActor) {
    this.backbone = backbone;
    this.actor = actor;
    this.snapshots = new TenantSnapshots(backbone.redis, backbone.keys);
  }

  /** For a run that has ended. */
  async delete({ id, tenant, stack }: RunState): Promise<void> {
    const { runs, log } = this.backbone;
    const { index } = this.actor;
    const [[charter], rank] = await Promise.all([
      runs.storedDocuments<Charter>(id, [CHARTER]),
      index.rankOf(tenant, id),
    ]);
    const tombstone = { tenant, snapshot: charter?.snapshot, rank };
    await runs.delete(id, tombstone);
    log.info({ runId: id }, "run deleted");
    await Promise.all([this.clearAway(id, tombstone), index.endVisits(stack, id)]);
  }

  /** The rest of a deletion, which may have been cut off before. */
  async clearAway(runId: string, tombstone: Tombstone | undefined): Promise<void> {
    if (tombstone?.snapshot) await this.snapshots.of(tombstone.tenant).holds.release(tombstone.snapshot, runId);
    await this.actor.index.remove(runId, tombstone?.tenant);
  }

  /** Does some of what is due, and answers whether there may be more. */
  async tidy(now: number): Promise<boolean> {
    const moreRuns = await this.deleteOld(now);
    const keepMs = this.backbone.settings.snapshotDays * DAY_MS;
    const needs = { now, keepMs, ofRun: (runId: string) => this.filesNeededUntil(runId, now, keepMs) };
    const onError = (err: unknown): void => this.backbone.log.warn({ err }, "a snapshot could not be freed yet");
    return (await this.snapshots.review(needs, onError)) || moreRuns;
  }

  private async deleteOld(now: number): Promise<boolean> {
    const { settings, runs, log } = this.backbone;
    if (settings.retentionDays === undefined) return false;
    const endedBy = now - settings.retentionDays * DAY_MS;
    const due = await this.actor.index.finishedBy(endedBy, DELETIONS_AT_ONCE);
    const deleteOne = async (runId: string): Promise<void> => {
      const state = await this.actor.read(runId);
      if (!state) await this.clearAway(runId, await runs.tombstone(runId));
      // A failover or a restore can make a run live again. It is listed anew when it ends.
      else if (!state.end) await this.actor.index.remove(runId);
      else if (state.end.at > endedBy) await this.actor.index.addFinished(runId, state.end.at);
      else await this.delete(state);
    };
    const putOff = async (runId: string, err: unknown): Promise<void> => {
      if (err instanceof RunDeleted) return;
      log.warn({ err, runId }, "an old run could not be deleted yet");
      await this.actor.index.addFinished(runId, endedBy + SOONEST_LOOK_AGAIN_MS);
    };
    await Promise.all(due.map((runId) => deleteOne(runId).catch((err: unknown) => putOff(runId, err))));
    return due.length === DELETIONS_AT_ONCE;
  }

  private async filesNeededUntil(runId: string, now: number, keepMs: number): Promise<number | undefined> {
    const state = await this.actor.read(runId);
    this.backbone.runs.forget(runId);
    if (!state) return (await this.backbone.runs.tombstone(runId)) && now;
    return state.end ? state.end.at + keepMs : now + Math.max(keepMs, SOONEST_LOOK_AGAIN_MS);
  }
}
