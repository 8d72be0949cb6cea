import { ConnectionError, ProblemError } from "./errors.ts";

export const PASSING_STATUSES = [502, 503, 504];
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

const mayPass = (error: unknown): boolean =>
  error instanceof ConnectionError || (error instanceof ProblemError && PASSING_STATUSES.includes(error.status));

/** The seconds that the conductor asks a caller to wait. A wrong token will not mend with time. */
const limitedFor = (error: unknown): number =>
  error instanceof ProblemError && error.code !== "too_many_failures" ? (error.retryAfterSeconds ?? 0) : 0;

function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}

/** Paces the attempts during one outage, and gives up when it has lasted too long. */
export class Outage {
  readonly #patienceMs: number;
  #since: number | undefined;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(retrySeconds: number) {
    this.#patienceMs = retrySeconds * 1000;
  }

  end(): void {
    this.#since = undefined;
    this.#pauseMs = FIRST_PAUSE_MS;
  }

  /** Resolves when it is time to try again, or throws `error` if that would not help. */
  async endure(error: unknown, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    this.#since ??= Date.now();
    const leftMs = this.#since + this.#patienceMs - Date.now();
    const askedMs = limitedFor(error) * 1000;
    if (!(askedMs || mayPass(error)) || askedMs >= leftMs) throw error;
    await pause(askedMs + this.#pauseMs * (0.5 + Math.random() / 2), signal);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
  }
}
