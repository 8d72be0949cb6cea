import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { Download } from "../download.ts";
import { WebError } from "../web-error.ts";
import type { ReaderReply } from "./reader.ts";

const LIMITS = { seconds: 60, megabytes: 768 };
const LOOK_MS = 100;
const TOO_HEAVY = "Reading it takes too much memory.";

const takeTurn = pLimit(3);

type Read = Exclude<ReaderReply, { refusal: string }>;

/** Parsing may take seconds, and this process must keep its locks. A thread can also be stopped in the middle. */
export const readInThread = (download: Download, signal: AbortSignal, limits = LIMITS): Promise<Read> =>
  takeTurn(async () => {
    signal.throwIfAborted();
    const thread = new Worker(new URL("./page-reader.js", import.meta.url), {
      workerData: download,
      resourceLimits: { maxOldGenerationSizeMb: limits.megabytes },
      execArgv: [],
      env: {},
      stdout: true,
      stderr: true,
    });
    // One that comes after the reading was given up must not end the process.
    thread.on("error", () => {});
    const tooMuch = new AbortController();
    const giveUp = (reason: string): void => tooMuch.abort(new WebError(reason));
    const timer = setTimeout(giveUp, limits.seconds * 1000, `Reading it took more than ${limits.seconds} s.`);
    // What a PDF unpacks is outside the heap, where the thread's own limit does not count it.
    const mostBytes = process.memoryUsage.rss() + 2 * limits.megabytes * 2 ** 20;
    const watch = setInterval(() => process.memoryUsage.rss() > mostBytes && giveUp(TOO_HEAVY), LOOK_MS);
    const stop = AbortSignal.any([signal, tooMuch.signal]);
    try {
      const [reply] = (await once(thread, "message", { signal: stop })) as [ReaderReply];
      if ("refusal" in reply) throw new WebError(reply.refusal);
      return reply;
    } catch (error) {
      stop.throwIfAborted();
      throw (error as NodeJS.ErrnoException).code === "ERR_WORKER_OUT_OF_MEMORY" ? new WebError(TOO_HEAVY) : error;
    } finally {
      clearTimeout(timer);
      clearInterval(watch);
      void thread.terminate();
    }
  });
