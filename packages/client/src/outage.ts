import { ConnectionError, ProblemError } from "./errors.ts";

const PASSING_STATUSES = [502, 503, 504];
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

const mayPass = (error: unknown): boolean =>
  error instanceof ConnectionError || (error instanceof ProblemError && PASSING_STATUSES.includes(error.status));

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
    if (!mayPass(error) || Date.now() - this.#since >= this.#patienceMs) throw error;
    await new Promise((resolve) => setTimeout(resolve, this.#pauseMs * (0.5 + Math.random() / 2)));
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
  }
}
