import { setTimeout as sleep } from "node:timers/promises";

export type Running = {
  /** Resolves with how it ended, in words that follow its name. */
  ended: Promise<string>;
  stop(): Promise<void>;
};
export type Starting = Running & { ready: Promise<void> };
export type Supervised = { ready: Promise<void>; stop(): Promise<void> };
export type Notify = (notice: string) => void;

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 10_000;
/** One that lived this long was healthy, and its next start comes at once. */
const HEALTHY_MS = 30_000;

/** Starts something, and starts it again whenever it ends. Only a first start that fails is final. */
export function supervise(name: string, start: () => Starting, notify: Notify): Supervised {
  const stopping = new AbortController();
  let current = start();

  async function keepRunning(): Promise<void> {
    for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      const startedAt = Date.now();
      const trouble = await current.ready.then(
        async () => `${name} ${await current.ended}.`,
        (error: Error) => current.stop().then(() => error.message),
      );
      if (stopping.signal.aborted) return;
      if (Date.now() - startedAt >= HEALTHY_MS) pauseMs = FIRST_PAUSE_MS;
      notify(`${trouble} Starting it again in ${pauseMs / 1000} s.`);
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => {});
      if (stopping.signal.aborted) return;
      current = start();
    }
  }

  const { ready } = current;
  ready.then(keepRunning, () => {});
  return {
    ready,
    stop() {
      stopping.abort();
      return current.stop();
    },
  };
}
