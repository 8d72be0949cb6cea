import { type Backbone, type Job, RunIndex } from "@tutti/shared";
import { LRUCache } from "lru-cache";
import type { Transition } from "../run/change.ts";
import { nextAlarm } from "../run/clock.ts";
import { type Submission, start } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { type Message, step } from "../run/step.ts";
import { hidesRouting } from "../view/hidden/events.ts";
import { changedPieces, stateFrom } from "./pieces.ts";

type Known = { state: RunState; version: number };

/** How soon a run is visited after a request changed it, in case the conductor died before it had sent the effects. */
const FIRST_VISIT_MS = 3000;
const VISIT_EVERY_MS = 30_000;

/** Applies messages to runs: step, commit if no other conductor came first, then send the effects. */
export class RunActor {
  readonly index: RunIndex;
  private readonly backbone: Backbone;
  /** Only a guess: the commit checks the version. */
  private readonly known = new LRUCache<string, Known>({
    maxSize: 100_000,
    sizeCalculation: ({ state }) => 4 + state.packages.length,
  });
  private readonly underWay = new Map<string, Promise<unknown>>();

  constructor(backbone: Backbone) {
    this.backbone = backbone;
    this.index = new RunIndex(backbone.redis, backbone.keys);
  }

  /** The new run, or undefined if one with its id exists. */
  async create(submission: Submission): Promise<RunState | undefined> {
    const at = Date.now();
    const transition = start(submission, at);
    const { state } = transition;
    const [, , committed] = await Promise.all([
      this.index.visitBy(state.stack, state.id, Math.min(at + FIRST_VISIT_MS, nextAlarm(state, at))),
      this.index.add(state.tenant, state.id, at),
      this.commit(transition, undefined, at),
    ]);
    return committed ? state : undefined;
  }

  async read(runId: string): Promise<RunState | undefined> {
    const known = this.known.get(runId);
    return known?.state.end ? known.state : (await this.load(runId))?.state;
  }

  /** For a message that is delivered again if this fails. `isRepeat`: an earlier try may have left effects unsent. */
  deliver(runId: string, message: Message, isRepeat = false): Promise<RunState | undefined> {
    // Messages for one run take turns here, so that they do not spoil each other's commits.
    const apply = (): Promise<RunState | undefined> => this.apply(runId, message, isRepeat);
    const applied = this.underWay.get(runId)?.then(apply, apply) ?? apply();
    this.underWay.set(runId, applied);
    return applied.finally(() => {
      if (this.underWay.get(runId) === applied) this.underWay.delete(runId);
    });
  }

  /** For a person's message, which no queue will deliver again. */
  async deliverOnce({ id, stack }: RunState, message: Message): Promise<RunState | undefined> {
    await this.index.visitBy(stack, id, Date.now() + FIRST_VISIT_MS);
    return this.deliver(id, message);
  }

  /** Tells the run the time, and sends whatever a dead conductor left in its outbox. */
  async visit(runId: string): Promise<void> {
    const { stack } = this.backbone.settings;
    const state = await this.deliver(runId, { type: "tick" }, true);
    const now = Date.now();
    if (!state || state.end) await this.index.endVisits(stack, runId);
    else await this.index.visitAt(stack, runId, Math.min(now + VISIT_EVERY_MS, nextAlarm(state, now)));
  }

  private async apply(runId: string, message: Message, isRepeat: boolean): Promise<RunState | undefined> {
    let guess = isRepeat ? undefined : this.known.get(runId);
    for (; ; guess = undefined) {
      const current = guess ?? (await this.load(runId, isRepeat));
      if (!current) return undefined;
      const at = Date.now();
      const transition = this.stepSafely(current.state, message, at);
      if (transition && (await this.commit(transition, current, at))) return transition.state;
      // That a message changes nothing can be trusted only of state that is fresh from the store.
      if (!transition && !guess) return current.state;
    }
  }

  private stepSafely(state: RunState, message: Message, at: number): Transition | undefined {
    try {
      return step(state, message, at);
    } catch (error) {
      this.backbone.log.error({ err: error, runId: state.id }, "the run's rules failed");
      return step(state, { type: "fault", message: `The conductor failed: ${(error as Error).message}` }, at);
    }
  }

  private async load(runId: string, sendOutbox = false): Promise<Known | undefined> {
    const stored = await this.backbone.runs.load(runId);
    if (!stored) return undefined;
    const known = { state: stateFrom(stored.pieces), version: stored.version };
    if (stored.version > (this.known.peek(runId)?.version ?? 0)) this.known.set(runId, known);
    if (sendOutbox)
      for (const [version, assignments] of stored.outbox) await this.send(known.state, version, assignments);
    return known;
  }

  private async commit(
    { state, events, effects }: Transition,
    before: Known | undefined,
    at: number,
  ): Promise<boolean> {
    const { runs, log } = this.backbone;
    const version = before?.version ?? 0;
    const pieces = changedPieces(state, before?.state);
    const commit = {
      runId: state.id,
      tenant: state.tenant,
      version,
      at,
      pieces,
      events,
      hidesRouting: hidesRouting(state.policy),
    };
    if (!(await runs.commit({ ...commit, ...effects }))) return false;
    this.known.set(state.id, { state, version: version + 1 });
    for (const event of events) this.backbone.telemetry.event(state, event);
    if (!before) log.info({ runId: state.id }, "run created");
    if (state.end) {
      log.info({ runId: state.id, status: state.end.status, error: state.end.error }, "run finished");
      // Left behind, the entry is removed at the next visit.
      this.index.endVisits(state.stack, state.id).catch(() => {});
    }
    if (effects.assign.length > 0) await this.send(state, version + 1, effects.assign);
    return true;
  }

  private async send({ id, stack }: RunState, version: number, assignments: Job[]): Promise<void> {
    const { bus, runs } = this.backbone;
    await Promise.all(assignments.map((assignment) => bus.assign(stack, assignment)));
    // Left behind, the assignments are sent again, which is harmless.
    runs.clearOutbox(id, version).catch(() => {});
  }
}
