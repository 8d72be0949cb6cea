import { type Job as BullJob, DelayedError, ErrorCode, type JobsOptions, Queue, WaitingError } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { type Job, WORKER_ROLES } from "../protocol/index.ts";
import type { Keys } from "../redis/keys.ts";
import { BatchWorker } from "./batch-worker.ts";
import { FairQueue, idWithTenant, PLACES_KEY } from "./fair-queue.ts";
import { LOCK_OPTIONS, patientBackend, WATCHED_KEY } from "./locks.ts";
import { Mailbox } from "./mailbox.ts";

/** The queues that services other than the conductor serve. */
export const SERVICE_ROLES = [...WORKER_ROLES, "verifier", "checks"] as const;
export type ServiceRole = (typeof SERVICE_ROLES)[number];

const QUEUES = [...SERVICE_ROLES, "lead"] as const;
export type JobQueue = (typeof QUEUES)[number];

/** Each queue costs its consumer a connection, so the roles that run in the conductor share one. */
const queueOf = ({ role }: Job): JobQueue => (role === "architect" || role === "planner" ? "lead" : role);
/**
 * Which delivery of a job this is. The count starts again when the job is queued anew. `hasLapsed`: the lock of an
 * earlier delivery ran out.
 */
export type Arrival = { queuedAt: number; count: number; hasLapsed?: boolean };
export type Delivery = {
  id: string;
  data: Job;
  /** An earlier delivery may have done part of the work. */
  isRepeat: boolean;
  arrival: Arrival;
  /** Puts the job back without using an attempt. The handler must end with this. */
  handBack(delayMs: number): Promise<never>;
  /** The same, but behind the jobs that wait. */
  giveWay(): Promise<never>;
};
export type Depth = { waiting: number; active: number; delayed: number };
export type Consumer = { close(): Promise<void> };

/** A job that keeps failing is dropped, and its run's next visit sends it afresh from what is stored. */
const JOB_OPTIONS: JobsOptions = {
  removeOnComplete: true,
  removeOnFail: true,
  attempts: 10,
  backoff: { type: "fixed", delay: 1000 },
};

const LAPSED_LOCK: unknown[] = [ErrorCode.JobLockNotExist, ErrorCode.JobLockMismatch];

/** A stack's queues, one for each service's role and one for the conductor, and its mailbox. */
export class Bus {
  readonly mailbox: Mailbox;
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly stack: string;
  private readonly log: Logger;
  private readonly queues = new Map<string, { queue: Queue; line: FairQueue }>();
  private readonly consumers = new Map<JobQueue, BatchWorker<Job>>();

  constructor(redis: Redis, keys: Keys, stack: string, log: Logger) {
    this.redis = redis;
    this.keys = keys;
    this.stack = stack;
    this.log = log;
    this.mailbox = new Mailbox(redis, keys.mailbox(stack), log);
  }

  async assign(stack: string, assignment: Job): Promise<void> {
    const id = idWithTenant(assignment.tenant, jobId(assignment.runId, assignment.agent, assignment.number));
    const name = queueOf(assignment);
    if (stack === this.stack) this.consumers.get(name)?.expectJob();
    await this.open(name, stack).line.add(id, assignment, JOB_OPTIONS);
  }

  async consume(name: JobQueue, concurrency: number, handle: (delivery: Delivery) => Promise<void>): Promise<Consumer> {
    const worker = new BatchWorker<Job>(
      queueName(this.stack, name),
      (job) => handle(deliveryOf(job, () => this.open(name).line)),
      { ...LOCK_OPTIONS, runRetryDelay: 500, concurrency, connection: this.redis, prefix: this.keys.queues },
      patientBackend(this.redis),
    );
    // These are lost locks and lost connections. Fencing makes the first harmless, and the second is logged once.
    worker.on("error", (err) => this.log.debug({ err, queue: name }, "queue error"));
    worker.on("failed", (job, err: Error & { code?: unknown }) => {
      // The work was done, and only its acknowledgement met a lapsed lock.
      const level = LAPSED_LOCK.includes(err.code) ? "debug" : "error";
      this.log[level]({ err, runId: job?.data.runId }, "job failed; it will be retried");
    });
    await worker.waitUntilReady();
    this.consumers.set(name, worker);
    return worker;
  }

  async depths(): Promise<Record<JobQueue | "mailbox", Depth>> {
    const depthOf = async (name: JobQueue): Promise<[JobQueue, Depth]> => {
      const counts = await this.open(name).queue.getJobCounts("wait", "prioritized", "active", "delayed");
      const { wait = 0, prioritized = 0, active = 0, delayed = 0 } = counts;
      return [name, { waiting: wait + prioritized, active, delayed }];
    };
    const [mailbox, ...queues] = await Promise.all([this.mailbox.depth(), ...QUEUES.map(depthOf)]);
    return { ...(Object.fromEntries(queues) as Record<JobQueue, Depth>), mailbox };
  }

  /** The tenant of each job that is near the front of a queue. */
  tenantsWaiting(name: JobQueue): Promise<string[]> {
    return this.open(name).line.tenantsInFront();
  }

  /** The ids of a queue's jobs. Those that a dead process holds count too: only a consumer would put them back. */
  unfinished(name: JobQueue): Promise<string[]> {
    return this.open(name).queue.getRanges(["wait", "prioritized", "active", "delayed"], 0, -1);
  }

  /** Leaves out any that has ended. */
  async jobs(name: JobQueue, ids: string[]): Promise<Job[]> {
    const jobs = await Promise.all(ids.map((id) => this.open(name).queue.getJob(id)));
    return jobs.flatMap((job) => job?.data ?? []);
  }

  /** Deletes this stack's queues, with whatever is in them. */
  async remove(): Promise<void> {
    const remove = async ({ queue }: { queue: Queue }): Promise<void> => {
      await queue.obliterate({ force: true });
      await this.redis.del(queue.toKey(PLACES_KEY), queue.toKey(WATCHED_KEY));
    };
    await Promise.all([this.mailbox.remove(), ...QUEUES.map((name) => remove(this.open(name)))]);
  }

  async close(): Promise<void> {
    await Promise.all([...this.queues.values()].map(({ queue }) => queue.close()));
  }

  private open(name: JobQueue, stack = this.stack): { queue: Queue; line: FairQueue } {
    const fullName = queueName(stack, name);
    let opened = this.queues.get(fullName);
    if (!opened) {
      // Nothing reads BullMQ's own event stream.
      const streams = { events: { maxLen: 0 } };
      const queue = new Queue(fullName, { connection: this.redis, prefix: this.keys.queues, streams });
      queue.on("error", (err) => this.log.debug({ err, queue: name }, "queue error"));
      opened = { queue, line: new FairQueue(this.redis, queue) };
      this.queues.set(fullName, opened);
    }
    return opened;
  }
}

function deliveryOf(job: BullJob<Job>, line: () => FairQueue): Delivery {
  const id = job.id ?? "";
  const handBack = async (delayMs: number): Promise<never> => {
    const moved = delayMs > 0 ? job.moveToDelayed(Date.now() + delayMs, job.token) : job.moveToWait(job.token);
    // If the lock is gone, the job is already on its way back.
    await moved.catch(() => {});
    throw delayMs > 0 ? new DelayedError() : new WaitingError();
  };
  const giveWay = async (): Promise<never> => {
    await job.changePriority({ priority: await line().lastPlaceFor(id) });
    return handBack(0);
  };
  const arrival = { queuedAt: job.timestamp, count: job.attemptsStarted, hasLapsed: job.stalledCounter > 0 };
  return { id, data: job.data, isRepeat: arrival.count > 1, arrival, handBack, giveWay };
}

const queueName = (stack: string, name: JobQueue): string => `{${stack}.${name}}`;

/** The same work always has the same id, so that sending it twice queues it once. BullMQ refuses colons. */
const jobId = (runId: string, agent: string, assignment: number): string =>
  `${runId}.${assignment}.${encodeURIComponent(agent)}`;
