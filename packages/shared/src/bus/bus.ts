import { type Job as BullJob, DelayedError, type JobsOptions, Queue, WaitingError, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "../log.ts";
import { type Job, type Mail, WORKER_ROLES } from "../protocol/index.ts";
import type { Keys } from "../redis/keys.ts";

/** The queues that services other than the conductor serve. */
export const SERVICE_ROLES = [...WORKER_ROLES, "verifier", "checks"] as const;
export type ServiceRole = (typeof SERVICE_ROLES)[number];

const QUEUES = [...SERVICE_ROLES, "lead", "mailbox"] as const;
export type QueueName = (typeof QUEUES)[number];
export type JobQueue = Exclude<QueueName, "mailbox">;
type Payloads = Record<JobQueue, Job> & { mailbox: Mail };

/** Each queue costs its consumer a connection, so the roles that run in the conductor share one. */
const queueOf = ({ role }: Job): JobQueue => (role === "architect" || role === "planner" ? "lead" : role);
export type Delivery<Data> = {
  id: string;
  data: Data;
  /** An earlier delivery may have done part of the work. */
  isRepeat: boolean;
  /** Puts the job back without using an attempt. The handler must end with this. */
  handBack(delayMs: number): Promise<never>;
};
export type Consumer = Pick<Worker, "close">;

/** A handler fails only when Redis refuses it something, which may last a while. */
const JOB_OPTIONS: JobsOptions = {
  removeOnComplete: true,
  removeOnFail: true,
  attempts: 100_000,
  backoff: { type: "fixed", delay: 1000 },
};

const WORKER_OPTIONS = {
  // A dead process's jobs are delivered again within about 4 s.
  lockDuration: 3000,
  stalledInterval: 500,
  // Crashes are counted in the run's ledger, where a pause with no takeover does not count.
  maxStalledCount: Number.MAX_SAFE_INTEGER,
  runRetryDelay: 500,
};

/** The queues: one for each service's role, the conductor's, and the mailbox that all runs share. Each stack has its own set. */
export class Bus {
  private readonly redis: Redis;
  private readonly keys: Keys;
  private readonly stack: string;
  private readonly log: Logger;
  private readonly queues = new Map<string, Queue>();

  constructor(redis: Redis, keys: Keys, stack: string, log: Logger) {
    this.redis = redis;
    this.keys = keys;
    this.stack = stack;
    this.log = log;
  }

  async assign(stack: string, assignment: Job): Promise<void> {
    const id = jobId(assignment.runId, assignment.agent, assignment.number);
    await this.queue(stack, queueOf(assignment)).add("assignment", assignment, { ...JOB_OPTIONS, jobId: id });
  }

  async post(mail: Mail): Promise<void> {
    const id = jobId(mail.runId, mail.agent, mail.assignment);
    await this.queue(this.stack, "mailbox").add("mail", mail, { ...JOB_OPTIONS, jobId: id });
  }

  async consume<Name extends QueueName>(
    name: Name,
    concurrency: number,
    handle: (delivery: Delivery<Payloads[Name]>) => Promise<void>,
  ): Promise<Consumer> {
    const options = { ...WORKER_OPTIONS, concurrency, connection: this.redis, prefix: this.keys.queues };
    const worker = new Worker<Payloads[Name]>(queueName(this.stack, name), (job) => handle(deliveryOf(job)), options);
    // These are lost locks and lost connections. Fencing makes the first harmless, and the second is logged once.
    worker.on("error", (err) => this.log.debug({ err, queue: name }, "queue error"));
    worker.on("failed", (job, err) =>
      this.log.error({ err, runId: job?.data.runId }, "job failed; it will be retried"),
    );
    await worker.waitUntilReady();
    return worker;
  }

  /** The ids of a queue's jobs. Those that a dead process holds count too: only a consumer would put them back. */
  unfinished(name: JobQueue): Promise<string[]> {
    return this.queue(this.stack, name).getRanges(["wait", "active", "delayed"], 0, -1);
  }

  /** Leaves out any that has ended. */
  async jobs(name: JobQueue, ids: string[]): Promise<Job[]> {
    const jobs = await Promise.all(ids.map((id) => this.queue(this.stack, name).getJob(id)));
    return jobs.flatMap((job) => job?.data ?? []);
  }

  /** Deletes this stack's queues, with whatever is in them. */
  async remove(): Promise<void> {
    await Promise.all(QUEUES.map((name) => this.queue(this.stack, name).obliterate({ force: true })));
  }

  async close(): Promise<void> {
    await Promise.all([...this.queues.values()].map((queue) => queue.close()));
  }

  private queue(stack: string, name: QueueName): Queue {
    const fullName = queueName(stack, name);
    let queue = this.queues.get(fullName);
    if (!queue) {
      // Nothing reads BullMQ's own event stream.
      const streams = { events: { maxLen: 0 } };
      queue = new Queue(fullName, { connection: this.redis, prefix: this.keys.queues, streams });
      queue.on("error", (err) => this.log.debug({ err, queue: name }, "queue error"));
      this.queues.set(fullName, queue);
    }
    return queue;
  }
}

function deliveryOf<Data>(job: BullJob<Data>): Delivery<Data> {
  return {
    id: job.id ?? "",
    data: job.data,
    isRepeat: job.attemptsStarted > 1,
    async handBack(delayMs) {
      // If the lock is gone, the job is already on its way back.
      await (delayMs > 0 ? job.moveToDelayed(Date.now() + delayMs, job.token) : job.moveToWait(job.token)).catch(
        () => {},
      );
      throw delayMs > 0 ? new DelayedError() : new WaitingError();
    },
  };
}

const queueName = (stack: string, name: QueueName): string => `{${stack}.${name}}`;

/** The same work always has the same id, so that sending it twice queues it once. BullMQ refuses colons. */
const jobId = (runId: string, agent: string, assignment: number): string =>
  `${runId}.${assignment}.${encodeURIComponent(agent)}`;
