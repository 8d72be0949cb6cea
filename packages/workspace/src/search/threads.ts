import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { type ScanRequest, type ScanResult, scan } from "./scan.ts";

// Source text, because a bundle has no file to point a worker at.
const PROGRAM = `
const { parentPort } = require("node:worker_threads");
const scan = ${scan};
parentPort.on("message", (request) => parentPort.postMessage(scan(request)));`;

/** Scans take turns on a few threads. One that proves slow keeps its thread but gives up its turn. */
const TURNS = 2;
const SLOW_MS = 100;
const MOST_THREADS = 32;

const idle: Worker[] = [];
const waiting = new Set<() => void>();
const withTurn = new Set<ScanRequest>();
let scanning = 0;

type TimedScan = ScanResult & { ms: number };

/** Undefined when the scan was stopped after `limitMs`. Rejects on abort, and when the expression throws. */
export async function scanInThread(
  request: ScanRequest,
  limitMs: number,
  signal: AbortSignal,
): Promise<TimedScan | undefined> {
  await takeTurn(request, signal);
  const endTurn = (): void => {
    withTurn.delete(request);
    admitWaiting();
  };
  const slow = setTimeout(endTurn, SLOW_MS);
  try {
    return await scanWithin(request, limitMs, signal);
  } finally {
    clearTimeout(slow);
    scanning -= 1;
    endTurn();
  }
}

function takeTurn(request: ScanRequest, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const admit = (): void => {
      signal.removeEventListener("abort", giveUp);
      withTurn.add(request);
      scanning += 1;
      resolve();
    };
    const giveUp = (): void => {
      waiting.delete(admit);
      reject(signal.reason);
    };
    signal.addEventListener("abort", giveUp, { once: true });
    waiting.add(admit);
    admitWaiting();
  });
}

function admitWaiting(): void {
  for (const admit of waiting) {
    if (withTurn.size >= TURNS || scanning >= MOST_THREADS) return;
    waiting.delete(admit);
    admit();
  }
}

async function scanWithin(request: ScanRequest, limitMs: number, signal: AbortSignal): Promise<TimedScan | undefined> {
  const thread = idle.pop() ?? startThread();
  const started = performance.now();
  let timer: NodeJS.Timeout | undefined;
  let result: ScanResult | undefined;
  try {
    const overdue = new Promise<[]>((resolve) => {
      timer = setTimeout(resolve, limitMs, []);
    });
    thread.postMessage(request, [request.bytes.buffer]);
    [result] = await Promise.race([once(thread, "message", { signal }), overdue]);
    return result && { ...result, ms: performance.now() - started };
  } finally {
    clearTimeout(timer);
    if (result && idle.length < TURNS) idle.push(thread);
    else void thread.terminate();
  }
}

function startThread(): Worker {
  const thread = new Worker(PROGRAM, { eval: true, execArgv: [], env: {} });
  // A scan hears of an error through `once`. One that comes after its scan was given up must not end the process.
  thread.on("error", () => {});
  thread.unref();
  return thread;
}
