import { InputError } from "@tutti/contract";
import {
  type Backbone,
  type Commit,
  type Committed,
  type DocumentKey,
  type Inheritance,
  type Job,
  outcomeKey,
  RunIndex,
  type RunStore,
  TOMBSTONE_DAYS,
} from "@tutti/shared";
import { LRUCache } from "lru-cache";
import { agentsOf } from "../run/agents.ts";
import type { Transition } from "../run/change.ts";
import { nextAlarm } from "../run/limits/clock.ts";
import { type NewRun, start } from "../run/start.ts";
import type { RunState } from "../run/state.ts";
import { type Message, step } from "../run/step.ts";
import { hidesRouting } from "../view/hidden/events.ts";
import { Archivist, type Finished } from "./archivist.ts";
import { Inboxes } from "./inboxes.ts";
import { joined } from "./joined.ts";
import { changedPieces, stateFrom } from "./pieces.ts";

type Received = { message: Message; isRepeat: boolean };
type Known = { state: RunState; step?: string };

/** How soon a run is visited after a request changed it, in case the conductor died before it had sent the effects. */
const FIRST_VISIT_MS = 3000;
const VISIT_EVERY_MS = 30_000;
const RESEND_MS = 1000;
/** A run that ended longer ago than this should have been compacted, and its end is safe from a failover. */
const SETTLED_MS = 60_000;

const finishedOf = ({ state: { id, stack, end }, step }: Known): Finished | undefined =>
  end && { id, stack, at: end.at, step };

/** Applies messages to runs: step, commit if no other conductor came first, then send the effects. */
export class RunActor {
  readonly index: RunIndex;
  readonly runs: RunStore;
  readonly archivist: Archivist;
  private readonly backbone: Backbone;
  /** Live runs, and only a guess: the commit checks it. One that another conductor has finished ages out. */
  private readonly known = new LRUCache<string, Known>({
    ttl: VISIT_EVERY_MS,
    ttlAutopurge: true,
    maxSize: 100_000,
    sizeCalculation: ({ state }) => 4 + state.packages.length,
  });
  /** The stacks of the runs that this conductor has just changed or read. */
  private readonly recent = new LRUCache<string, string>({ max: 10_000, ttl: SETTLED_MS });
  private readonly inboxes = new Inboxes((runId, batch: Received[]) => this.apply(runId, batch));

  constructor(backbone: Backbone) {
    this.backbone = backbone;
    this.runs = backbone.runs;
    this.index = new RunIndex(backbone);
    this.archivist = new Archivist(backbone, this.index);
    backbone.onRejoin(() =>
      this.revisit().catch((err: unknown) => backbone.log.warn({ err }, "could not book visits")),
    );
  }

  /** The new run, or undefined if one with its id exists. */
  async create(newRun: NewRun, inherits?: Inheritance): Promise<RunState | undefined> {
    const at = Date.now();
    const transition = start(newRun, at);
    const { state } = transition;
    const firstVisit = Math.min(at + FIRST_VISIT_MS, nextAlarm(state, at));
    const [, , committed] = await Promise.all([
      this.index.visitBy(state.stack, state.id, firstVisit),
      this.index.add(state.tenant, state.id, at),
      this.commit(transition, undefined, at, { inherits }),
    ]);
    // A visit that came before a slow commit found no run, and was the last.
    if (committed === "stored" && Date.now() >= firstVisit) await this.index.visitBy(state.stack, state.id, firstVisit);
    if (committed === "stored") return state;
    await this.refuseIfDeleted(state.id).catch(async (refusal: unknown) => {
      if (refusal instanceof InputError) await this.index.remove(state.id, state.tenant);
      throw refusal;
    });
    return undefined;
  }

  /** For an id that an idempotency key gave, so that a late repeat does not start a deleted run anew. */
  async refuseIfDeleted(runId: string): Promise<void> {
    if (!(await this.runs.tombstone(runId))) return;
    const problem = `belongs to a run that was deleted, and is refused for ${TOMBSTONE_DAYS} days from then`;
    throw InputError.at("Idempotency-Key", problem, "idempotency_conflict");
  }

  async read(runId: string): Promise<RunState | undefined> {
    const state = (await this.load(runId))?.state;
    if (state && !state.end && !this.recent.has(runId)) {
      // On a cluster, a failover can lose a run's visits and leave the run. Whoever looks at it mends that.
      this.recent.set(runId, state.stack);
      // Not waited for, and it may fail: a full Redis can still be read.
      this.index.visitBy(state.stack, runId, Date.now() + VISIT_EVERY_MS).catch(() => this.recent.delete(runId));
    }
    return state;
  }

  /** For a message that is delivered again if this fails. `isRepeat`: an earlier try may have left effects unsent. */
  deliver(runId: string, message: Message, isRepeat = false): Promise<RunState | undefined> {
    return this.inboxes.deliver(runId, { message, isRepeat });
  }

  /** For a person's message, which no queue will deliver again. */
  async deliverOnce({ id, stack }: RunState, message: Message): Promise<RunState | undefined> {
    await this.index.visitBy(stack, id, Date.now() + FIRST_VISIT_MS);
    return this.deliver(id, message);
  }

  /** Tells the run the time, and sends again whatever job a dead conductor or a failover may have lost. */
  async visit(runId: string): Promise<void> {
    const { stack } = this.backbone.settings;
    const state = await this.deliver(runId, { type: "tick" }, true);
    const now = Date.now();
    if (!state) {
      await this.index.endVisits(stack, runId);
      // It may have been stored just now.
      if (await this.load(runId)) await this.index.visitBy(stack, runId, now);
    } else if (state.end) await this.archive(runId);
    else await this.index.visitAt(stack, runId, Math.min(now + VISIT_EVERY_MS, nextAlarm(state, now)));
  }

  private async archive(runId: string): Promise<void> {
    const known = await this.load(runId);
    const finished = known && finishedOf(known);
    if (finished) await this.archivist.now(finished);
  }

  /** Redis may have lost its last writes: a job, a run's end, or the booking of a visit. */
  private async revisit(): Promise<void> {
    this.known.clear();
    const now = Date.now();
    await Promise.all([...this.recent.entries()].map(([runId, stack]) => this.index.visitBy(stack, runId, now)));
    await this.index.visitAllNow(this.backbone.settings.stack);
  }

  private async apply(runId: string, batch: Received[]): Promise<RunState | undefined> {
    const isRepeat = batch.some((received) => received.isRepeat);
    const messages = batch.map(({ message }) => message);
    let guess = isRepeat ? undefined : this.known.get(runId);
    for (; ; guess = undefined) {
      const current = guess ?? (await this.load(runId));
      if (!current) return undefined;
      if (isRepeat) await this.sendAgain(current.state);
      const at = Date.now();
      const { transition, needs } = this.stepThrough(current.state, messages, at);
      const committed = transition && (await this.commit(transition, current, at, { needs }));
      if (transition && committed === "stored") return transition.state;
      if (committed === "unfounded") {
        if (batch.length > 1) return this.applyEach(runId, batch);
        // The visit sends the job again, once the one that brought this outcome has ended.
        await this.index.visitBy(current.state.stack, runId, at + RESEND_MS);
        return current.state;
      }
      // That a message changes nothing can be trusted only of state that is fresh from the store.
      if (!transition && !guess) return current.state;
    }
  }

  /** One by one, so that an outcome that a failover has lost holds no other back. */
  private async applyEach(runId: string, batch: Received[]): Promise<RunState | undefined> {
    let state: RunState | undefined;
    for (const received of batch) state = await this.apply(runId, [received]);
    return state;
  }

  /** `needs` are the stored outcomes that the steps rest on. */
  private stepThrough(
    state: RunState,
    messages: Message[],
    at: number,
  ): { transition?: Transition; needs: DocumentKey[] } {
    let transition: Transition | undefined;
    const needs: DocumentKey[] = [];
    for (const message of messages) {
      const next = this.stepSafely(transition?.state ?? state, message, at);
      if (!next) continue;
      transition = transition ? joined(transition, next) : next;
      if (message.type === "outcome") needs.push(outcomeKey(message.agent, message.assignment));
    }
    return { transition, needs };
  }

  private stepSafely(state: RunState, message: Message, at: number): Transition | undefined {
    try {
      return step(state, message, at);
    } catch (error) {
      this.backbone.log.error({ err: error, runId: state.id }, "the run's rules failed");
      return step(state, { type: "fault", message: `The conductor failed: ${(error as Error).message}` }, at);
    }
  }

  private async load(runId: string): Promise<Known | undefined> {
    const stored = await this.runs.load(runId);
    const known = stored && { state: stateFrom(stored.pieces), step: stored.step };
    this.remember(runId, known);
    // Its conductor died before it could compact it, and its stack may never be started again.
    const finished = known && finishedOf(known);
    if (finished?.step && finished.at < Date.now() - SETTLED_MS) this.archivist.soon(finished);
    return known;
  }

  private remember(runId: string, known: Known | undefined): void {
    if (known && !known.state.end) this.known.set(runId, known);
    else this.known.delete(runId);
  }

  private async commit(
    { state, events, effects }: Transition,
    before: Known | undefined,
    at: number,
    terms: Pick<Commit, "inherits" | "needs">,
  ): Promise<Committed["status"]> {
    const { log } = this.backbone;
    const { status, step } = await this.runs.commit({
      runId: state.id,
      tenant: state.tenant,
      after: before?.step,
      at,
      pieces: changedPieces(state, before?.state),
      events,
      hidesRouting: hidesRouting(state.policy),
      ...terms,
      ...effects,
    });
    if (status !== "stored") return status;
    this.remember(state.id, { state, step });
    this.recent.set(state.id, state.stack);
    for (const event of events) this.backbone.telemetry.event(state, event);
    if (!before) log.info({ runId: state.id }, "run created");
    if (state.end) {
      log.info({ runId: state.id, status: state.end.status, error: state.end.error }, "run finished");
      this.archivist.soon({ id: state.id, stack: state.stack, at: state.end.at, step });
    }
    await this.send(state, effects.assign);
    return status;
  }

  /** A job that is queued or at work is not added twice, and one that has ended only reports its outcome again. */
  private async sendAgain(state: RunState): Promise<void> {
    const busy = agentsOf(state).flatMap(({ id, activity }) => (activity === "busy" ? id : []));
    await this.send(state, await this.runs.jobs(state.id, busy));
  }

  private async send({ stack }: RunState, assignments: Job[]): Promise<void> {
    await Promise.all(assignments.map((assignment) => this.backbone.bus.assign(stack, assignment)));
  }
}
