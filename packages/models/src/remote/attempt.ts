import type { Dispatcher } from "undici";
import { type CallOptions, ModelError, type ModelOptions } from "../model.ts";
import { failureOf, type ResponseHeaders } from "./failures.ts";
import type { Transport } from "./transport.ts";

export type AttemptSettings = Pick<
  ModelOptions,
  "timeoutSeconds" | "idleSeconds" | "maxOutputTokens" | "key" | "redact"
> & {
  transport: Transport;
};

/** Takes the body of a successful response, piece by piece. It may throw to end the exchange. */
export type BodyReader = (chunk: Buffer) => void;

/** Real text has about 4 characters a token, and a stream wraps each token in a few hundred bytes. */
const CONTENT_LIMIT = { base: 65_536, perToken: 16 };
const BODY_LIMIT = { base: 4 * 1024 * 1024, perToken: 2048 };
const ERROR_BODY_LIMIT = 65_536;
/** How long a server may take to end its response after the last event, before we give up the connection. */
const LINGER_SECONDS = 0.25;

const attempts = new WeakMap<object, Attempt>();

/** One request to a provider, with its timers and its bounds. */
export class Attempt {
  /** Why the exchange was stopped. The SDK wraps errors or turns them into stream parts, so this is the one to trust. */
  failure: unknown;
  hasSent = false;

  readonly #settings: AttemptSettings;
  readonly #onText: CallOptions["onText"];
  #timer: { seconds: number; handle: NodeJS.Timeout } | undefined;
  #hangUp: ((reason: unknown) => void) | undefined;
  #characters = 0;
  #heldText = "";

  constructor(settings: AttemptSettings, onText: CallOptions["onText"]) {
    this.#settings = settings;
    this.#onText = onText;
    this.expectSilence();
  }

  /** For an SDK to hand on to its `fetch`, which finds the attempt by it. */
  newSignal(): AbortSignal {
    const { signal } = new AbortController();
    attempts.set(signal, this);
    return signal;
  }

  static of(init: RequestInit | undefined): Attempt {
    const attempt = init?.signal && attempts.get(init.signal);
    if (!attempt) throw new Error("The SDK made a request outside a call.");
    return attempt;
  }

  /** The content has run so far past the output limit that the server cannot be enforcing it. */
  get isOverrun(): boolean {
    return this.#characters > CONTENT_LIMIT.base + CONTENT_LIMIT.perToken * this.#settings.maxOutputTokens;
  }

  /** Only content is progress: comments, pings and empty deltas are not. */
  progress(characters: number): void {
    if (characters === 0) return;
    this.#characters += characters;
    this.#allow(this.#settings.idleSeconds);
  }

  /** The model is reading the prompt, or reasoning out of sight. */
  expectSilence(): void {
    this.#allow(this.#settings.timeoutSeconds);
  }

  expectEnd(): void {
    this.#allow(LINGER_SECONDS);
  }

  show(delta: string): void {
    if (!this.#onText) return;
    // A delta may end in the middle of a surrogate pair.
    const text = this.#heldText + delta;
    const end = /[\ud800-\udbff]$/.test(text) ? text.length - 1 : text.length;
    this.#heldText = text.slice(end);
    if (end > 0) this.#onText(text.slice(0, end).toWellFormed());
  }

  /** Closes the socket, if the exchange is still going. */
  stop(reason: unknown): void {
    this.failure ??= reason;
    this.#hangUp?.(reason);
  }

  end(): void {
    clearTimeout(this.#timer?.handle);
    this.#hangUp?.(new Error("The call has ended."));
  }

  /** Resolves at the end of the body. A status other than 2xx never reaches `onResponse`: it rejects, classed. */
  send(url: URL, init: RequestInit, onResponse: (headers: ResponseHeaders) => BodyReader): Promise<void> {
    this.hasSent = true;
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      const mostBytes = BODY_LIMIT.base + BODY_LIMIT.perToken * this.#settings.maxOutputTokens;
      let connection: Dispatcher.DispatchController | undefined;
      let refusal: { status: number; headers: ResponseHeaders; chunks: Buffer[] } | undefined;
      let read: BodyReader;
      let bytes = 0;

      this.#hangUp = (reason) => {
        this.#hangUp = undefined;
        reject(reason);
        connection?.abort(new Error("The call was stopped."));
      };
      const stopWith = (otherwise?: ModelError): void =>
        this.stop(refusal ? failureOf({ ...refusal, body: Buffer.concat(refusal.chunks).toString() }) : otherwise);

      this.#settings.transport.post(url, init, {
        onRequestStart: (controller) => {
          connection = controller;
          if (!this.#hangUp) controller.abort(new Error("The call was stopped."));
        },
        onResponseStart: (_, status, headers) => {
          if (status >= 300) refusal = { status, headers, chunks: [] };
          else if (status >= 200) read = onResponse(headers);
        },
        onResponseData: (_, chunk) => {
          bytes += chunk.length;
          refusal?.chunks.push(chunk);
          if (bytes > (refusal ? ERROR_BODY_LIMIT : mostBytes)) {
            return stopWith(new ModelError("transient", `The reply grew past ${mostBytes} bytes.`, { billable: true }));
          }
          try {
            if (!refusal) read(chunk);
          } catch (error) {
            this.stop(error);
          }
        },
        onResponseEnd: () => {
          connection = undefined;
          if (refusal) return stopWith();
          this.#hangUp = undefined;
          resolve();
        },
        onResponseError: (_, error) => {
          const message = `The connection to ${url.origin} failed: ${error.message || (error as { code?: string }).code}`;
          stopWith(new ModelError("transient", message, { billable: connection !== undefined }));
        },
      });
    });
  }

  #allow(seconds: number): void {
    if (this.#timer?.seconds === seconds) return void this.#timer.handle.refresh();
    clearTimeout(this.#timer?.handle);
    const expire = (): void => {
      const message = `The model sent ${this.#characters > 0 ? "nothing more" : "no reply"} for ${seconds} s.`;
      this.stop(new ModelError("timeout", message, { billable: true }));
    };
    this.#timer = { seconds, handle: setTimeout(expire, seconds * 1000) };
  }
}
