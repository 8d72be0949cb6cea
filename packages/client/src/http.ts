import { ConnectionError, ProblemError, parseJson } from "./errors.ts";
import { Outage, PASSING_STATUSES } from "./outage.ts";

export type ClientOptions = {
  url: string;
  /** An API key or the admin token. A page that has signed in needs none. */
  token?: string;
  /** How long an outage is ridden out before a call or a stream gives up. The default is 30. */
  retrySeconds?: number;
  /** How long the conductor may say nothing before a connection counts as dead. The default is 60. */
  silenceSeconds?: number;
  /** Told after each attempt whether the conductor could be reached, since retries are otherwise silent. */
  onContact?: (isReachable: boolean) => void;
};

export type Call = {
  method?: "POST" | "DELETE";
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  /** How long the conductor may work on it, on top of `silenceSeconds`. */
  workSeconds?: number;
  signal?: AbortSignal;
};

type Piece = Uint8Array<ArrayBuffer>;

export class Http {
  readonly url: string;
  readonly retrySeconds: number;
  readonly silenceSeconds: number;
  readonly #token: string | undefined;
  readonly #onContact: ClientOptions["onContact"];

  constructor({ url, token, retrySeconds = 30, silenceSeconds = 60, onContact }: ClientOptions) {
    this.url = url.replace(/\/+$/, "");
    this.retrySeconds = retrySeconds;
    this.silenceSeconds = silenceSeconds;
    this.#token = token;
    this.#onContact = onContact;
  }

  /** For calls that do no harm when they arrive twice. */
  retrying<Body>(call: Call): Promise<Body> {
    return this.#persist(() => this.once<Body>(call), call.signal);
  }

  /** What is gone after an attempt whose answer was lost counts as deleted. */
  remove(path: string, signal?: AbortSignal): Promise<void> {
    let mayHaveWorked = false;
    return this.#persist(async () => {
      await this.once({ method: "DELETE", path, signal }).catch((error: unknown) => {
        const status = error instanceof ProblemError ? error.status : undefined;
        if (status === 404 && mayHaveWorked) return;
        mayHaveWorked ||= status !== 429;
        throw error;
      });
    }, signal);
  }

  /** As `retrying`, for an answer that is not JSON. */
  download(call: Call): Promise<Uint8Array> {
    return this.#persist(async () => {
      const pieces: Piece[] = [];
      for await (const piece of (await this.open(call)).bytes) pieces.push(piece);
      return new Uint8Array(await new Blob(pieces).arrayBuffer());
    }, call.signal);
  }

  async #persist<Body>(attempt: () => Promise<Body>, signal: AbortSignal | undefined): Promise<Body> {
    const outage = new Outage(this.retrySeconds);
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await outage.endure(error, signal);
      }
    }
  }

  async once<Body>(call: Call): Promise<Body> {
    const { response, bytes } = await this.open(call);
    const body = await joined(bytes);
    if (response.status === 204) return undefined as Body;
    const value = parseJson(body);
    if (value === undefined) throw ProblemError.of(response, body);
    return value as Body;
  }

  /** A successful response, and its body as it arrives. */
  async open(call: Call): Promise<{ response: Response; bytes: AsyncGenerator<Piece> }> {
    const connection = new AbortController();
    const signal = AbortSignal.any([connection.signal, ...(call.signal ? [call.signal] : [])]);
    const silenceSeconds = this.silenceSeconds + (call.workSeconds ?? 0);
    const hear = async <Value>(pending: Promise<Value>): Promise<Value> => {
      const giveUp = (): void => connection.abort(new Error(`it was silent for ${silenceSeconds} s`));
      const timer = setTimeout(giveUp, silenceSeconds * 1000);
      try {
        return await pending;
      } catch (error) {
        call.signal?.throwIfAborted();
        this.#onContact?.(false);
        throw new ConnectionError(this.url, error);
      } finally {
        clearTimeout(timer);
      }
    };

    const response = await hear(this.#fetch(call, signal));
    this.#onContact?.(!PASSING_STATUSES.includes(response.status));
    async function* read(): AsyncGenerator<Piece> {
      const reader = response.body?.getReader();
      if (!reader) return;
      try {
        for (let next = await hear(reader.read()); !next.done; next = await hear(reader.read())) yield next.value;
      } finally {
        // Frees the connection when the caller stops reading early.
        connection.abort();
      }
    }
    if (!response.ok) throw ProblemError.of(response, await joined(read()));
    return { response, bytes: read() };
  }

  #fetch({ method, path, query = {}, headers, json }: Call, signal: AbortSignal): Promise<Response> {
    const url = new URL(this.url + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    const body = JSON.stringify(json);
    const type = json === undefined ? undefined : { "content-type": "application/json" };
    const bearer = this.#token === undefined ? undefined : { authorization: `Bearer ${this.#token}` };
    return fetch(url, { method, body, signal, headers: { ...bearer, ...type, ...headers } });
  }
}

export async function* decoded(bytes: AsyncIterable<Piece>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const piece of bytes) yield decoder.decode(piece, { stream: true });
}

async function joined(bytes: AsyncIterable<Piece>): Promise<string> {
  let whole = "";
  for await (const piece of decoded(bytes)) whole += piece;
  return whole;
}
