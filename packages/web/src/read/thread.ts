import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Download } from "../download.ts";
import { WebError } from "../web-error.ts";
import type { ReaderReply } from "./reader.ts";

const LIMITS = { seconds: 60, megabytes: 768 };
const AT_ONCE = 3;
const LOOK_MS = 100;
/** A thread takes longer to start than to read most pages, and a scout that has fetched one soon fetches another. */
const IDLE_MS = 15_000;
const TOO_HEAVY = "Reading it takes too much memory.";

type Read = Exclude<ReaderReply, { refusal: string }>;

/** Parsing may take seconds, and this process must keep its locks. A thread can also be stopped in the middle. */
export class ReaderThreads {
  private readonly limits: typeof LIMITS;
  private readonly takeTurn = pLimit(AT_ONCE);
  /** Each with the timer that ends it. */
  private readonly idle = new Map<Worker, NodeJS.Timeout>();

  constructor(limits = LIMITS) {
    this.limits = limits;
  }

  read(download: Download, signal: AbortSignal): Promise<Read> {
    return this.takeTurn(async () => {
      signal.throwIfAborted();
      const thread = [...this.idle.keys()].at(-1) ?? this.start();
      this.wake(thread);
      try {
        const read = await this.readIn(thread, download, signal);
        this.idle.set(thread, setTimeout(() => this.end(thread), IDLE_MS).unref());
        return read;
      } catch (error) {
        this.end(thread);
        throw error;
      }
    });
  }

  private start(): Worker {
    const thread = new Worker(new URL("./page-reader.js", import.meta.url), {
      resourceLimits: { maxOldGenerationSizeMb: this.limits.megabytes },
      execArgv: [],
      env: {},
      stdout: true,
      stderr: true,
    });
    thread.unref();
    // One that comes between readings must not end the process.
    return thread.on("error", () => this.end(thread));
  }

  private wake(thread: Worker): void {
    clearTimeout(this.idle.get(thread));
    this.idle.delete(thread);
  }

  private end(thread: Worker): void {
    this.wake(thread);
    void thread.terminate();
  }

  private async readIn(thread: Worker, download: Download, signal: AbortSignal): Promise<Read> {
    const { seconds, megabytes } = this.limits;
    const tooMuch = new AbortController();
    const giveUp = (reason: string): void => tooMuch.abort(new WebError(reason));
    const timer = setTimeout(giveUp, seconds * 1000, `Reading it took more than ${seconds} s.`);
    // What a PDF unpacks is outside the heap, where the thread's own limit does not count it.
    const mostBytes = process.memoryUsage.rss() + 2 * megabytes * 2 ** 20;
    const watch = setInterval(() => process.memoryUsage.rss() > mostBytes && giveUp(TOO_HEAVY), LOOK_MS);
    const stop = AbortSignal.any([signal, tooMuch.signal]);
    try {
      thread.postMessage(download);
      const [reply] = (await once(thread, "message", { signal: stop })) as [ReaderReply];
      if ("refusal" in reply) throw new WebError(reply.refusal);
      return reply;
    } catch (error) {
      stop.throwIfAborted();
      throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? new WebError(TOO_HEAVY) : error;
    } finally {
      clearTimeout(timer);
      clearInterval(watch);
    }
  }
}

const threads = new ReaderThreads();

export const readInThread = (download: Download, signal: AbortSignal): Promise<Read> => threads.read(download, signal);
