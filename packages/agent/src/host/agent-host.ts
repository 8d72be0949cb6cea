import { setTimeout as sleep } from "node:timers/promises";
import {
  AgentSession,
  type Arrival,
  type Backbone,
  type Consumer,
  type Delivery,
  Fenced,
  type Job,
  type JobQueue,
  type Mail,
  mailOf,
  type Outcome,
} from "@tutti/shared";
import type { Entry } from "../loop/journal.ts";
import { type Place, Places } from "./places.ts";
import { revisitAfterBreaks } from "./revisits.ts";
import { companyAfter, WatchedSession } from "./suspicion.ts";
import { type RunErrand, work } from "./work.ts";
import { HandBack } from "./workbench.ts";
import { openWorkplace, type Workplace } from "./workplace.ts";

export type HostOptions = {
  roles: readonly JobQueue[];
  /** Tells the run how an assignment ended, in place of the mailbox. The job is acknowledged only afterwards. */
  report?(mail: Mail, isRepeat: boolean): Promise<void>;
  /** How the `checks` role works. */
  runErrand?: RunErrand;
  /** Called for a job that the run no longer wants. */
  onStale?(delivery: Delivery): Promise<void>;
};

/** How long a job waits for a place in a full process before it is offered to the others. */
const PATIENCE_MS = 1000;
/** Without a pause this process would take the job straight back. */
const OFFER_MS = 50;
/** How often a full process looks at who is waiting. */
const WEIGH_EVERY_MS = 200;

/** The agent's place is wanted for another. */
class GiveWay extends HandBack {}

/** Runs agents from their roles' queues. Every service is one of these, with more or less around it. */
export class AgentHost {
  readonly workplace: Workplace;
  private readonly options: HostOptions;
  private readonly places: Places;
  private readonly consumers = new Set<Consumer>();
  private readonly byFence = new Map<string, { session: AgentSession<Entry>; waiting: AbortController }>();
  private readonly byJob = new Map<string, Promise<Outcome | undefined>>();
  private readonly noteEnded: (runId: string) => void;
  private stopping = false;

  private constructor(workplace: Workplace, options: HostOptions) {
    this.workplace = workplace;
    this.options = options;
    this.places = new Places(workplace.backbone.settings.concurrency);
    this.noteEnded = revisitAfterBreaks(workplace.backbone);
  }

  static async start(backbone: Backbone, options: HostOptions): Promise<AgentHost> {
    const { settings, keys, channels, bus } = backbone;
    const host = new AgentHost(await openWorkplace(backbone), options);
    await channels.listen(keys.channel("stop"), {
      message: (fence) => host.byFence.get(fence)?.session.abort(new Fenced()),
      missed: () => {
        for (const { session } of host.byFence.values()) session.flushSoon();
      },
    });
    const consume = (role: JobQueue) => bus.consume(role, settings.concurrency, (delivery) => host.take(delivery));
    for (const consumer of await Promise.all(options.roles.map(consume))) host.consumers.add(consumer);
    void host.shareFairly();
    return host;
  }

  /** Serves one more queue, until the function that it gives is called. Jobs under way then go on to their end. */
  async standIn(role: JobQueue, beforeEach: (job: Job) => Promise<void>): Promise<() => void> {
    const { bus, settings, log } = this.workplace.backbone;
    const consumer = await bus.consume(role, settings.concurrency, async (delivery) => {
      await beforeEach(delivery.data);
      return this.take(delivery);
    });
    this.consumers.add(consumer);
    if (this.stopping) await consumer.close();
    return () =>
      void consumer.close().then(
        () => this.consumers.delete(consumer),
        (err: unknown) => log.warn({ err, role }, "a queue could not be left"),
      );
  }

  /** Agents stop at their next model call or command. One that is in flight gets `stopSeconds` to end. */
  async stop(): Promise<void> {
    const { backbone } = this.workplace;
    this.stopping = true;
    const closed = Promise.all([...this.consumers].map((consumer) => consumer.close()));
    this.places.dismissLine();
    for (const { waiting } of this.byFence.values()) waiting.abort(new HandBack());
    const cutOff = setTimeout(() => {
      for (const { session } of this.byFence.values()) session.abort(new HandBack());
    }, backbone.settings.stopSeconds * 1000).unref();
    await closed;
    clearTimeout(cutOff);
    await this.workplace.close();
  }

  private async take(delivery: Delivery): Promise<void> {
    const { id, data: job } = delivery;
    // A lock that lapsed, as after a laptop's sleep, can bring a job back to the process that is still working on it.
    const underWay = this.byJob.get(id) ?? this.takePlace(delivery).finally(() => this.byJob.delete(id));
    this.byJob.set(id, underWay);
    let outcome: Outcome | undefined;
    try {
      outcome = await underWay;
    } catch (error) {
      if (error instanceof GiveWay) return delivery.giveWay();
      if (error instanceof HandBack) return delivery.handBack(error.delayMs);
      // Only a new claim can tell whether the job is done with: the process that took over may not hold the job.
      if (error instanceof Fenced) return delivery.handBack(0);
      throw error;
    }
    this.noteEnded(job.runId);
    if (outcome) await this.options.report?.(mailOf(job, outcome), delivery.isRepeat);
    else await this.options.onStale?.(delivery);
  }

  /** Costs nothing until the process is full. */
  private async shareFairly(): Promise<void> {
    const { bus, log } = this.workplace.backbone;
    while (await sleep(WEIGH_EVERY_MS, true, { ref: false }).then(() => !this.stopping)) {
      try {
        const queues = this.places.isFull ? this.options.roles : [];
        this.places.weigh((await Promise.all(queues.map((role) => bus.tenantsWaiting(role)))).flat());
      } catch (err) {
        log.debug({ err }, "could not look at the queues");
      }
    }
  }

  private async takePlace({ data: job, isRepeat, arrival }: Delivery): Promise<Outcome | undefined> {
    const { backbone } = this.workplace;
    // Read before the claim: from then on a crash of this process would count against the job.
    const crashes = isRepeat ? await new AgentSession(backbone, job).crashes() : 0;
    const place: Place = { tenant: job.tenant, company: companyAfter(crashes) };
    if (place.company === "none")
      backbone.log.warn(
        { runId: job.runId, agent: job.agent, crashes },
        "an agent that may crash its process runs alone",
      );
    if (this.stopping) throw new HandBack();
    if (!(await this.places.take(place, PATIENCE_MS))) throw new HandBack(OFFER_MS);
    try {
      if (this.stopping) throw new HandBack();
      return await backbone.telemetry.shift(job, () => this.runShift(job, arrival, place));
    } finally {
      this.places.give(place);
    }
  }

  private async runShift(job: Job, arrival: Arrival, place: Place): Promise<Outcome | undefined> {
    const { backbone } = this.workplace;
    const log = backbone.log.child({
      runId: job.runId,
      packageId: job.role === "checks" ? undefined : job.package?.id,
      agent: job.agent,
    });
    const waiting = new AbortController();
    const session = new WatchedSession(backbone, job, arrival, {
      stepped: () => void (this.places.mustGiveWay(place) && waiting.abort(new GiveWay())),
      cleared: () => this.places.clear(place),
    });
    session.signal.addEventListener("abort", () => waiting.abort(session.signal.reason));
    this.byFence.set(session.fence, { session, waiting });
    try {
      const outcome = await work(this.workplace, { session, waiting: waiting.signal, log }, job, {
        runErrand: this.options.runErrand,
        mailbox: this.options.report ? undefined : backbone.bus.mailbox,
      });
      if (outcome) log.info({ assignment: job.number, outcome: outcome.kind }, "assignment ended");
      return outcome;
    } catch (error) {
      if (error instanceof HandBack) await session.release();
      if (error instanceof Fenced) log.info("assignment was cancelled or taken over");
      throw error;
    } finally {
      this.byFence.delete(session.fence);
    }
  }
}
